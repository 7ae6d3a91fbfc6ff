#include "ftrace/control/run/handover.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/control/flags.h"
#include "ftrace/control/run/environment.h"
#include "ftrace/control/run/member.h"
#include "ftrace/control/run/messages.h"
#include "ftrace/control/run/statistics.h"
#include "ftrace/control/run/target.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/thread_life.h"

namespace ftrace::run {

// Memory for one environment. A child of vfork leaves it behind in its parent, where the thread
// that made the child uses it again. It cannot be on the stack, which posix_spawn keeps small.
struct Handover::Room {
  // Null if there is no memory.
  static Room* take(size_t bytes);

  Room* next;
  uintptr_t thread;
  // The process that is using it. An exec in a signal handler must take another Room.
  std::atomic<uint32_t> user;
  char* memory;
  size_t bytes;
};

Handover::Room* Handover::Room::take(size_t bytes) {
  static constinit std::atomic<Room*> first = nullptr;
  const uint32_t pid = sys::pid();
  Room* room = first;
  while (room != nullptr && (room->thread != arch::thread_pointer() || room->user == pid)) {
    room = room->next;
  }
  if (room == nullptr) {
    room = reinterpret_cast<Room*>(sys::map(sizeof(Room)));
    if (room == nullptr) return nullptr;
    room->thread = arch::thread_pointer();
    room->next = first;
    while (!first.compare_exchange_weak(room->next, room)) continue;
  }
  if (room->bytes < bytes) {
    sys::unmap(room->memory, room->bytes);
    room->memory = sys::map(bytes);
    room->bytes = room->memory != nullptr ? bytes : 0;
    if (room->memory == nullptr) return nullptr;
  }
  room->user = pid;
  return room;
}

namespace {

using Kind = Target::Kind;

bool is_readable(const void* pointer) { return sys::is_readable(address_of(pointer)); }

void name_file(const Exec& exec, Text& path) {
  if (exec.directory != AT_FDCWD && exec.path[0] != '/') {
    path << "/proc/self/fd/" << static_cast<uint64_t>(exec.directory);
    if (exec.path[0] != '\0') path << "/";
  }
  path << exec.path;
}

void set_inherited(bool is_inherited) {
  for (const SharedFile& file : member.settings.files) file.set_inherited(is_inherited);
}

void tell_untraced(std::string_view path, std::string_view cause) {
  Message message;
  tell(
      (message << Escaped{path} << " " << cause << ", so it runs untraced, with all that it starts")
          .view());
}

// If the loader cannot read the library, it complains on the program's stderr. That may happen
// after a chroot or a change of user.
bool can_preload() {
  const SharedFile& library = member.settings.files[Settings::kLibrary];
  return (library.inode == 0 || library.is_open()) &&
         sys::call(SYS_faccessat, AT_FDCWD, member.settings.library.data(), R_OK) == 0;
}

void describe_preload(const Target& target, const char* programs_own, Text& out) {
  const std::string_view own = tail(programs_own, kPreloadVariable.size());
  const std::string_view first = !own.empty() ? own : target.first_library();
  out << kPreloadVariable << first << (first.empty() ? "" : ":") << member.settings.library;
}

// Appends the flag that gives the log to a runtime that takes only FTRACE. Such a runtime opens the
// descriptor again, unless that is the file of its own stdout or stderr.
void describe_log(Text& out) {
  const SharedFile* log = &member.settings.files[Settings::kLog];
  if (log->inode == 0) {
    const SessionRef own = Sessions().own();
    log = &member.settings.files[Settings::kConsole];
    if (!own || !own->options().log_calls || !own->options().log_path.empty()) return;
    if (log->is_at(STDERR_FILENO)) return;
  }
  if (!log->is_held()) {
    if (log->inode != 0)
      tell("the log's descriptor has been closed, so the log leaves out a program");
    out << "--ftrace-out=/dev/null";
    return;
  }
  if (!log->is_at(STDOUT_FILENO) && !log->is_at(STDERR_FILENO)) log->make_appending();
  out << "--ftrace-out=/proc/self/fd/" << log->fd;
}

// For a runtime that takes only FTRACE.
void describe_flags_for(const Target& target, Text& out) {
  const Scratch<char> buffer(member.settings.flags.size() + 1);
  if (!buffer) return;
  out << kOurFlagsPrefix;
  for (std::string_view flags = split_flags(member.settings.flags, buffer.begin());
       !flags.empty();) {
    const std::string_view flag = take_field(flags, '\0');
    const std::string_view name = head(flag, flag.find('='));
    if (target.knows_flag(name)) {
      spell_flags({flag.data(), flag.size() + 1}, out);
      continue;
    }
    Message message;
    tell((message << Escaped{target.path()} << " has a runtime of its own, which lacks " << name)
             .view());
  }
  describe_log(out);
}

// The untraced program gets a process of its own in the recording. Returns its offset, or 0.
uint64_t record_untraced(const Exec& exec) {
  const SessionRef own = Sessions().own();
  if (!own || own->options().record_path.empty() || !is_readable(exec.argv)) return 0;
  const Scratch<char> buffer(Host::kLongestCommand);
  if (!buffer) return 0;
  Text command(buffer.room());
  for (char* const* word = exec.argv; *word != nullptr; word++) {
    command << *word << bytes_of('\0');
  }
  return own->outputs().get<RecordOutput>().add_untraced_process(command.view());
}

}  // namespace

// An environment with FTRACE_RUN is that of an inner `ftrace run`, or has been prepared here
// already.
Handover::Handover(const Exec& exec) : exec_(exec), environment_(exec.environment) {
  if (!member.is_in_run || Registry::is_abandoned()) return;
  if (!is_readable(exec.path) || (environment_ != nullptr && !is_readable(environment_))) return;
  if (find_last(environment_, kSettingsVariable) != nullptr) return;
  // This is how ldd has the loader list the libraries, and run nothing.
  if (find_last(environment_, "LD_TRACE_LOADED_OBJECTS=") != nullptr) return;
  CriticalSection::run([&] { prepare(); });
}

void Handover::prepare() {
  if (sys::has_deadly_filter()) {
    has_ended_statistics_ = end_statistics(false);
    Message message;
    message << Escaped{program_name()} << " has a seccomp filter that may kill a traced program, "
            << "so the programs that it starts run untraced";
    return tell(message.view());
  }
  Path path;
  name_file(exec_, path);
  const Target target(path.view(), is_readable(exec_.argv) ? exec_.argv : nullptr);
  if (target.kind() == Kind::kNone) {
    if (path.view() != exec_.path &&
        sys::call(SYS_faccessat, AT_FDCWD, "/proc/self/fd", F_OK) != 0) {
      tell("with no /proc, a program that is started through a descriptor runs untraced");
    }
    return;
  }
  // This puts the child's lines after the parent's, which posix_spawn has not done.
  if (Registry::is_borrowed_memory()) before_fork();
  const bool is_followed =
      target.kind() != Kind::kUntraceable && (target.kind() == Kind::kRebuilt || can_preload());
  const bool has_own_runtime = target.kind() == Kind::kOwnRuntime;
  if (target.kind() != Kind::kUnknown) {
    has_ended_statistics_ = end_statistics(is_followed && !has_own_runtime);
  }
  if (!is_followed) {
    const bool lacks_library = target.kind() != Kind::kUntraceable;
    tell_untraced(target.path(), lacks_library ? "cannot reach libftrace.so" : target.cause());
    untraced_at_ = record_untraced(exec_);
    return;
  }

  if (target.is_static()) {
    Message message;
    tell((message << Escaped{target.path()}
                  << " is statically linked, so only its rebuilt functions are traced")
             .view());
  }

  Settings settings = member.settings;
  settings.role = has_own_runtime || !member.is_root() ? Role::kDescendant
                  : member.is_tool                     ? Role::kFirst
                                                       : Role::kRoot;
  char** const preload = find_last(exec_.environment, kPreloadVariable);
  const char* const programs_preload = preload != nullptr ? *preload : "";
  size_t count = 0;
  while (exec_.environment != nullptr && exec_.environment[count] != nullptr) count++;
  const size_t vector_bytes = (count + 4) * sizeof(char*);
  const size_t text_bytes = 3 * settings.most_bytes() + std::string_view(programs_preload).size() +
                            target.first_library().size();
  room_ = Room::take(vector_bytes + text_bytes);
  if (room_ == nullptr) return tell_untraced(target.path(), "gets no memory for its environment");

  char** end = reinterpret_cast<char**>(room_->memory);
  environment_ = end;
  Text text({room_->memory + vector_bytes, text_bytes});
  const auto begin_entry = [&]() -> Text& {
    text << bytes_of('\0');
    *end++ = const_cast<char*>(text.view().end());
    return text;
  };
  // The runtime takes the first FTRACE, and the loader the last LD_PRELOAD.
  if (has_own_runtime && find_last(exec_.environment, kOurFlagsPrefix) == nullptr) {
    describe_flags_for(target, begin_entry());
  }
  end = std::copy_n(exec_.environment, count, end);
  // Either way two entries are added, which remove_variables() relies on.
  if (target.kind() == Kind::kRebuilt) {
    begin_entry() << kSettingsVariable;
  } else {
    describe_preload(target, programs_preload, begin_entry());
  }
  settings.describe(begin_entry() << kSettingsVariable);
  text.c_str();
  *end = nullptr;
  set_inherited(true);
  // Such a runtime cannot tell us which globs it has matched.
  if (has_own_runtime && member.board != nullptr)
    std::ranges::fill(member.board->has_matched, true);
}

void Handover::release() {
  set_inherited(false);
  std::exchange(room_, nullptr)->user = 0;
  environment_ = exec_.environment;
}

bool Handover::withdraw() {
  if (room_ == nullptr) return false;
  release();
  CriticalSection::run([&] { tell_untraced(exec_.path, "has no room in its environment"); });
  return true;
}

Handover::~Handover() {
  if (room_ != nullptr) release();
  if (!has_ended_statistics_ && untraced_at_ == 0) return;
  CriticalSection::run([&] {
    if (has_ended_statistics_) resume_statistics();
    const SessionRef own = Sessions().own();
    if (own && untraced_at_ != 0) own->outputs().get<RecordOutput>().retract_process(untraced_at_);
  });
}

}  // namespace ftrace::run
