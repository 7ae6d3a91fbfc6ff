#include "ftrace/outputs/trace.h"

#include "ftrace/base/bytes.h"
#include "ftrace/outputs/run_mark.h"

namespace ftrace {
namespace {

constexpr std::string_view kProcessId = "%p";

}  // namespace

void Trace::expand_path(std::string_view pattern, Text& path) const {
  if (!has_prefix(pattern, "/") && !directory.empty()) path << directory << "/";
  for (size_t at = 0; (at = pattern.find(kProcessId)) != std::string_view::npos;) {
    path << head(pattern, at) << sys::pid();
    pattern = tail(pattern, at + kProcessId.size());
  }
  path << pattern;
}

Existing Trace::existing_in(OutputFile& file) {
  const bool continues =
      may_continue_run && existing != Existing::kJoin && continue_run(file, clock);
  return continues ? Existing::kJoin : existing;
}

bool is_per_process(std::string_view pattern) {
  return pattern.find(kProcessId) != std::string_view::npos;
}

bool check_opened(long result, std::string_view pattern, Text& error) {
  if (result != 0) error << "cannot open " << Escaped{pattern} << ": " << Cause{result};
  return result == 0;
}

}  // namespace ftrace
