#include "ftrace/control/run/member.h"

#include <fcntl.h>
#include <unistd.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/flags.h"
#include "ftrace/control/markers.h"
#include "ftrace/control/process_strings.h"
#include "ftrace/control/request.h"
#include "ftrace/control/run/environment.h"
#include "ftrace/control/run/messages.h"
#include "ftrace/control/run/statistics.h"
#include "ftrace/outputs/spared_descriptors.h"
#include "ftrace/plans/plans.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/thread_life.h"

namespace ftrace::run {
namespace {

constexpr int kUsageStatus = 2;
constexpr std::string_view kInheritFlag = "--ftrace-inherit=";

// The session has taken the program's stderr for its console, which need not be the run's.
void use_console_of_run(Session& session) {
  OutputFile& file = session.console().file();
  const SharedFile& console = member.settings.files[Settings::kConsole];
  session.console().relay = relay;
  if (console.is_at(STDERR_FILENO)) return;
  if (!console.is_held() || file.duplicate(static_cast<int>(console.fd)) != 0) {
    file.open("/dev/null", O_WRONLY);
  }
}

// A path such as /dev/fd/3 would name this program's own descriptor, so the log goes to the one
// that the run has passed down.
void use_log_of_run(Session& session) {
  const SharedFile& log = member.settings.files[Settings::kLog];
  auto& output = session.outputs().get<LogOutput>();
  if (log.is_open()) return output.redirect(static_cast<int>(log.fd));
  const int fd = log.open_through(member.settings.root_pid, O_WRONLY | O_APPEND);
  if (fd < 0) {
    Notice(&session.console()) << "the log's descriptor has been closed, so the log leaves out "
                               << Escaped{program_name()};
    return;
  }
  output.redirect(fd);
  sys::close(fd);
}

int shared_output(int flags) {
  const bool is_recording = (flags & O_ACCMODE) == O_RDWR;
  const SharedFile& file =
      member.settings.files[is_recording ? Settings::kRecording : Settings::kLogFile];
  return file.is_open() ? static_cast<int>(file.fd) : -1;
}

void share_output(Settings::File which, const OutputFile* file, std::string_view pattern, int how) {
  SharedFile& shared = member.settings.files[which];
  if (shared.inode != 0 || file == nullptr || !file->is_regular() || *file->path() == '\0' ||
      is_per_process(pattern)) {
    return;
  }
  shared.adopt(const_cast<OutputFile*>(file)->descriptor(), how);
  if (shared.fd != 0) spared::add(static_cast<int>(shared.fd), shared.device, shared.inode);
}

void refuse(std::string_view cause, bool has_opened_files) {
  if (member.settings.role == Role::kFirst && !has_opened_files && !sys::has_run_out()) {
    tell(cause);
    sys::call(SYS_exit_group, kUsageStatus);
  }
  Message message;
  tell((message << cause << "; " << Escaped{program_name()} << " runs untraced").view());
}

void pass_on_time_line(const Trace& trace) {
  FixedText<3 * kPathBytes> flag;
  describe_inheritance(
      {trace.clock.origin().monotonic_ns, trace.clock.origin().ticks, trace.directory}, flag);
  add_flag(flag.view());
}

// Returns whether the log needs a marker that names this program, because no recording will name
// it.
bool open_session() {
  const bool is_first = member.settings.role == Role::kFirst;
  const Scratch<char> buffer(member.settings.flags.size() + 1);
  if (!buffer) return refuse(kNoMemoryToTrace, true), false;
  const std::string_view flags = split_flags(member.settings.flags, buffer.begin());
  // A session of the origin kCommandLine replaces its files even if they are in use. But with that
  // origin --strace is an error.
  const bool replaces = is_first && flags.find("--strace") == std::string_view::npos;
  const Request request = {replaces ? Origin::kCommandLine : Origin::kEnvironment, flags};
  Message error;
  const SessionRef session = parse_request(request, error);
  if (!session) return refuse(error.view(), false), false;
  const bool has_shared_log = member.settings.files[Settings::kLog].inode != 0;
  if (has_shared_log) session->trace().options.log_path = "/dev/null";
  OutputFile::stand_in = shared_output;
  const bool has_started = start_session(*session, request, error);
  OutputFile::stand_in = nullptr;
  if (!has_started) return refuse(error.view(), session->has_opened_files), false;
  const Options& options = session->options();
  use_console_of_run(*session);
  if (has_shared_log) use_log_of_run(*session);
  if (!options.log_path.empty()) {
    share_output(Settings::kLogFile, session->outputs().get<LogOutput>().file(), options.log_path,
                 O_WRONLY | O_APPEND);
  }
  if (!options.record_path.empty()) {
    share_output(Settings::kRecording, session->outputs().get<RecordOutput>().file(),
                 options.record_path, O_RDWR);
  }
  if (!options.inherited) pass_on_time_line(session->trace());
  // The first process warns of a glob that has matched nothing in any of them.
  session->is_forked_copy = !member.is_root();
  if (member.board != nullptr && options.stats) share_statistics(*session);
  if (!options.paused) Controller().turn_on_or_complain(*session);
  session->console().flush();
  return !is_first && options.logs() && options.record_path.empty();
}

void mark_command() {
  char command[256];
  const std::string_view words = head(host.command, host.command.size() - 1);
  constexpr std::string_view kCut = "...";
  char* end = std::ranges::replace_copy(head(words, sizeof command - 1), command, '\0', ' ').out;
  if (words.size() >= sizeof command) store_text(end - kCut.size(), kCut);
  *end = '\0';
  const uint64_t value = address_of(command);
  mark("exec", static_cast<unsigned>(recording::MarkerArgument::kString), &value,
       address_of(__builtin_frame_address(0)));
}

}  // namespace

std::string_view keep(std::string_view text) {
  char* copy = sys::map(text.size() + 1);
  return {copy, copy != nullptr ? store_text(copy, text) : nullptr};
}

void add_flag(std::string_view flag) {
  const Scratch<char> buffer(member.settings.flags.size() + flag.size() + 2);
  if (!buffer) return;
  Text text(buffer.room());
  member.settings.flags = keep((text << member.settings.flags << " " << flag).view());
}

bool Member::is_root() const {
  return settings.role != Role::kDescendant && sys::pid() == settings.root_pid;
}

bool join(std::span<char*> argv, char** environment, bool takes_flags) {
  char** const variable = find_last(environment, kSettingsVariable);
  if (variable == nullptr) return false;
  CriticalSection::run([&] {
    Settings& settings = member.settings;
    if (!settings.parse(keep(tail(*variable, kSettingsVariable.size())))) return;
    for (std::string_view* text : {&settings.tool, &settings.library, &settings.cache_variable,
                                   &settings.servers_variable}) {
      *text = keep(*text);
    }
    if (settings.user == static_cast<uint64_t>(sys::call(SYS_geteuid))) {
      plans::overrides[0] = settings.cache_variable.data();
    }
    plans::overrides[1] = settings.servers_variable.data();
    // A first program whose runtime takes only FTRACE has put the time line there.
    if (char** flags = find_last(environment, kOurFlagsPrefix)) {
      const std::string_view text = *flags;
      if (settings.flags.find(kInheritFlag) == std::string_view::npos) {
        add_flag(tail(text, text.find(kInheritFlag)));
      }
    }
    remove_variables(environment, settings.library, takes_flags);
    close_gaps(argv, {}, environment);
    for (const SharedFile& file : settings.files) file.receive(settings.root_pid);
    member.board = Board::map(settings.files[Settings::kBoard]);
    member.is_in_run = true;
    host.run_tool = settings.tool.data();
    host.traces_executable = host.is_foreign = true;
  });
  return member.is_in_run;
}

void begin_trace(bool has_own_flags) {
  if (member.board != nullptr) Selection::shared_matches = member.board->has_matched;
  bool needs_mark = false;
  run_session_work([&] {
    needs_mark = !has_own_flags && open_session();
    if (has_own_flags || !Registry::has_sessions()) stop_collecting_statistics();
  });
  Selection::shared_matches = {};
  if (Registry::has_sessions()) adopt_calling_thread();
  if (needs_mark) mark_command();
}

}  // namespace ftrace::run
