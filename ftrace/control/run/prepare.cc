#include "ftrace/control/run/prepare.h"

#include <fcntl.h>
#include <unistd.h>

#include "ftrace/base/bytes.h"
#include "ftrace/control/flags.h"
#include "ftrace/control/request.h"
#include "ftrace/control/run/environment.h"
#include "ftrace/control/run/member.h"
#include "ftrace/session/controller.h"

namespace ftrace::run {
namespace {

bool is_stream(int fd) {
  struct stat status = {};
  return sys::status_of(fd, status) == 0 && !S_ISREG(status.st_mode);
}

// The files are checked here, because a runtime that takes only FTRACE would run the program
// untraced instead of failing.
bool can_write(std::string_view pattern, Text& error) {
  if (pattern.empty() || is_per_process(pattern)) return true;
  Path path;
  path << pattern;
  long result = sys::call(SYS_faccessat, AT_FDCWD, path.c_str(), W_OK);
  if (result == -ENOENT) {
    path.clear() << head(pattern, pattern.rfind('/') + 1) << ".";
    result = sys::call(SYS_faccessat, AT_FDCWD, path.c_str(), W_OK);
  }
  return check_opened(result, pattern, error);
}

void share_files(const Order& order, const Options& options) {
  Settings& settings = member.settings;
  // Holding a pipe open keeps a daemon's caller waiting. So it is held only for an output that
  // prints there, and not for the occasional message.
  const bool prints =
      (options.logs() && options.log_path.empty()) || options.stats || options.last_calls != 0;
  const auto adopt_own = [&](Settings::File which, long fd, int how) {
    if (fd < 0) return;
    settings.files[which].adopt(static_cast<int>(fd), how);
    sys::close(static_cast<int>(fd));
  };
  if (prints || !is_stream(STDERR_FILENO)) {
    settings.files[Settings::kConsole].adopt(STDERR_FILENO, O_WRONLY | O_APPEND);
  } else {
    adopt_own(Settings::kConsole, sys::open("/proc/self/fd/2", O_PATH), O_PATH);
  }
  if (order.log_fd >= 0) settings.files[Settings::kLog].adopt(order.log_fd, O_WRONLY | O_APPEND);
  adopt_own(Settings::kBoard, Board::create(), O_RDWR);
  member.board = Board::map(settings.files[Settings::kBoard]);
  if (settings.library.find_first_of(" :") != std::string_view::npos) {
    adopt_own(Settings::kLibrary, sys::open(order.library, O_RDONLY), O_RDONLY);
    FixedText<64> name;
    name << "/proc/self/fd/" << settings.files[Settings::kLibrary].fd;
    settings.library = keep(name.view());
  }
}

Answer prepare_in_section(const Order& order, Text& error) {
  const std::string_view flags(order.flags, order.flags_bytes);
  const SessionRef session = parse_request({Origin::kEnvironment, flags}, error);
  if (!session) return Answer::kBadFlags;
  const Options& options = session->options();
  if (options.help) {
    FixedText<8192> help;
    describe_flags(true, help);
    print_on(STDOUT_FILENO, tail(help.view(), help.view().find("\n\n") + 2));
    return Answer::kHelped;
  }
  if (options.off) return Answer::kReady;
  if (order.log_fd >= 0 && !check_opened(std::min(sys::call(SYS_fcntl, order.log_fd, F_GETFD), 0L),
                                         options.log_path, error)) {
    return Answer::kBadFlags;
  }
  if (!can_write(options.log_path, error) || !can_write(options.record_path, error)) {
    return Answer::kBadFlags;
  }
  const Scratch<char> buffer(2 * flags.size() + 2);
  if (!buffer) return error << kNoMemoryToTrace, Answer::kFailed;
  Text spelled(buffer.room());
  spell_flags(flags, spelled);
  // An outer run ends here for this process.
  if (const SessionRef outer = Sessions().own()) close_session(*outer);
  for (const SharedFile& file : member.settings.files) {
    if (file.is_open()) sys::close(static_cast<int>(file.fd));
  }
  member.settings = {.role = Role::kFirst,
                     .root_pid = sys::pid(),
                     .user = static_cast<uint64_t>(sys::call(SYS_geteuid)),
                     .files = {},
                     .tool = keep(order.tool),
                     .library = keep(order.library),
                     .cache_variable = keep(order.cache_variable),
                     .servers_variable = keep(order.servers_variable),
                     .flags = keep(spelled.view())};
  if (!options.has_output) {
    add_flag("--ftrace");
    session->trace().options.log_calls = true;
  }
  share_files(order, options);
  OutputFile console;
  const bool logs_on_stderr = options.logs() && options.log_path.empty();
  if (logs_on_stderr && console.borrow(STDERR_FILENO) == 0 && console.is_terminal()) {
    add_flag("--ftrace-sync");
  }
  member.is_in_run = member.is_tool = true;
  return Answer::kReady;
}

}  // namespace

Answer prepare(Order& order) {
  Answer answer = Answer::kFailed;
  run_session_work([&] {
    Text error(order.message);
    answer = prepare_in_section(order, error);
    error.c_str();
  });
  return answer;
}

}  // namespace ftrace::run
