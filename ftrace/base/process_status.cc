#include "ftrace/base/process_status.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"
#include "ftrace/base/text.h"

namespace ftrace {

ProcessStatus::ProcessStatus(uint32_t pid) {
  FixedText<32> path;
  path << "/proc/";
  (pid != 0 ? path << pid : path << "self") << "/stat";
  char buffer[1536];
  const std::string_view text = sys::read_file(path.c_str(), buffer);
  // The second field is a name in parentheses, which may hold anything.
  const size_t name_end = text.rfind(')');
  size_t field = 1;
  for (size_t i = 0; i < text.size() && field < std::size(fields_); i++) {
    if (text[i] != ' ') {
      fields_[field] = 10 * fields_[field] + (text[i] - '0');
    } else if (field != 2 || i > name_end) {
      field++;
    }
  }
}

}  // namespace ftrace
