#include "ftrace/control/run/messages.h"

#include <fcntl.h>
#include <unistd.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/system.h"
#include "ftrace/control/run/member.h"
#include "ftrace/format/units.h"
#include "ftrace/outputs/console.h"

namespace ftrace::run {
namespace {

// The program's own stderr may be a pipe whose reader would take our lines for its output.
void write_on_console(std::string_view lines) {
  const SharedFile& console = member.settings.files[Settings::kConsole];
  if (console.is_held()) return print_on(static_cast<int>(console.fd), lines);
  if (console.is_at(STDERR_FILENO)) return print_on(STDERR_FILENO, lines);
  const int fd = console.open_through(0, O_WRONLY | O_APPEND);
  if (fd < 0) return;
  print_on(fd, lines);
  sys::close(fd);
}

constexpr std::string_view kMessageStart = "ftrace: ";

// Such a message counts what one process has lost, or names the process, or is a frame of its
// stack.
bool is_of_one_process(std::string_view message) {
  constexpr int kFirstWords = 5;
  if (has_prefix(message, " ")) return true;
  for (int i = 0; i < kFirstWords; i++) {
    std::string_view word = take_field(message, ' ');
    if (parse_count(take_field(word, ','))) return true;
  }
  return false;
}

// The advice for a stripped file is the same for each, and `ftrace info` lists them all. So a
// descendant gives it only if nobody has.
bool is_news(std::string_view message) {
  if (member.board == nullptr || is_of_one_process(message)) return true;
  const size_t advice = message.find(" is stripped (");
  const bool is_new_advice =
      advice == std::string_view::npos || member.board->is_news(tail(message, advice));
  return (is_new_advice || member.is_root()) && member.board->is_news(message);
}

}  // namespace

std::string_view program_name() { return head(host.command, host.command.find('\0')); }

void tell(std::string_view message) {
  FixedText<4096> line;
  line << kMessageStart;
  if (!member.is_root() && message.find("the program's") != std::string_view::npos) {
    line << Escaped{program_name()} << ": ";
  }
  line << message << "\n";
  if (is_news(tail(line.view(), kMessageStart.size()))) write_on_console(line.view());
}

void relay(std::string_view lines) {
  const char* unwritten = lines.begin();
  for (std::string_view rest = lines; !rest.empty();) {
    const std::string_view line = take_field(rest, '\n');
    if (!has_prefix(line, kMessageStart)) continue;
    if (unwritten != line.begin()) write_on_console({unwritten, line.begin()});
    tell(tail(line, kMessageStart.size()));
    unwritten = rest.begin();
  }
  if (unwritten != lines.end()) write_on_console({unwritten, lines.end()});
}

}  // namespace ftrace::run
