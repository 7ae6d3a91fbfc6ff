#include "ftrace/control/attach.h"

#include <atomic>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/flags.h"
#include "ftrace/control/request.h"
#include "ftrace/control/services.h"
#include "ftrace/session/controller.h"

ftrace::ControlBlock ftrace_control_block;

namespace ftrace {
namespace {

// One slot is kept for the program's own trace, so that an attach never makes ftrace_start() fail.
constexpr size_t kMaxAttached = kMaxTraces - 1;

[[gnu::section(".bss.anonymous")]] ControlRequest shared_request;
[[gnu::section(".bss.anonymous")]] alignas(16) char borrowed_stack[16 << 10];

// Another thread may carry out a command between two calls of control(), or after its tool has
// given up. So a command and its answer are known by the request's serial.
std::atomic<uint64_t> done_serial;
Lock command_lock;
// The process that the command was posted in. A forked child inherits the command but must ignore
// it, because the tool could never reach the child to detach.
std::atomic<long> posted_in_process;
[[gnu::section(".bss.anonymous")]] char refusal[sizeof shared_request.message];

// Each attached session's memory, by a hash of its console's path, which is how its tool names it.
struct Attached {
  std::atomic<uint64_t> console_hash;
  std::atomic<const Session*> session;
} attached[kMaxTraces];

template <size_t kBytes>
std::string_view text_of(const char (&field)[kBytes]) {
  const std::string_view all(field, kBytes - 1);
  return head(all, all.find('\0'));
}

// The session may have been freed since, so use the result only as an address.
const Session* session_of(const ControlRequest& request) {
  for (const Attached& each : attached) {
    if (each.console_hash == hash_text(text_of(request.console))) return each.session;
  }
  return nullptr;
}

bool is_attached(Session& session) { return session.origin() == Origin::kAttach; }

void attach(const ControlRequest& request, Text& error) {
  // A tool that was killed has left its session behind.
  for (const SessionRef& session : Sessions()) {
    if (is_attached(*session) && session->console().file().has_lost_its_reader()) {
      close_session(*session);
    }
  }
  size_t count = 0;
  for (const SessionRef& session : Sessions(Sessions::kClosingToo)) count += is_attached(*session);
  if (count == kMaxAttached) {
    error << "a process can have " << kMaxTraces << " traces at once, its own and " << kMaxAttached
          << " attached, and " << kMaxAttached << " are attached already";
    return;
  }
  char flags[sizeof request.flags];
  const Request wish = {Origin::kAttach, split_flags(text_of(request.flags), flags),
                        text_of(request.directory), text_of(request.console)};
  const SessionRef session = parse_request(wish, error);
  if (!session) return;
  session->children = request.children;
  if (!start_session(*session, wish, error)) return;
  attached[session->slot].console_hash = hash_text(wish.console);
  attached[session->slot].session = &*session;
  Controller().warn_of_nothing_found(*session, true);
  const long failure = session->options().paused ? 0 : Controller().turn_on(*session);
  session->console().flush();
  if (failure == 0) return;
  describe_patch_failure(failure, error);
  close_session(*session);
}

void detach(const ControlRequest& request) {
  const SessionRef session = Sessions().find([&](Session& each) {
    return is_attached(each) && each.console().file().path() == text_of(request.console);
  });
  if (session) close_session(*session);
}

void carry_out() {
  if (posted_in_process != sys::pid() || !command_lock.try_acquire()) return;
  const ControlRequest request = shared_request;
  if (request.serial != done_serial) {
    follow_fork();
    Text error(refusal);
    if (request.command == Command::kAttach) {
      attach(request, error);
    } else if (request.command == Command::kDetach) {
      detach(request);
    } else {
      error << "its runtime, of ftrace " FTRACE_VERSION ", does not know that command";
    }
    error.c_str();
    done_serial = request.serial;
  }
  command_lock.release();
}

void control() {
  ControlRequest& request = shared_request;
  if (request.command == Command::kShowSystemCall && host.show_blocked_call != nullptr) {
    host.show_blocked_call(request.flags);
    refusal[0] = '\0';
    done_serial = request.serial;
  }
  if (done_serial != request.serial && !Controller::is_locked()) {
    posted_in_process = sys::pid();
    const Session* needed = request.command == Command::kDetach ? session_of(request) : nullptr;
    CriticalSection::run_or_post(carry_out, address_of(needed), sizeof(Session));
  }
  Reply reply = Reply::kRetry;
  if (done_serial == request.serial) {
    request.children = Children::kDropped;  // The next tool may know of no such field.
    store_text(request.message, bytes_of(refusal));
    reply = refusal[0] == '\0' ? Reply::kDone : Reply::kRefused;
  }
  std::atomic_ref(request.reply).store(reply, std::memory_order_release);
}

}  // namespace

void publish_control_block() {
  ControlBlock& block = ftrace_control_block;
  block.version = 3;
  block.control = address_of(control);
  block.stack_top = address_of(std::end(borrowed_stack));
  block.request = address_of(&shared_request);
  block.services = address_of(&runtime_services);
  block.call_and_sleep = address_of(ftrace_call_and_sleep);
  block.finish_call = address_of(ftrace_finish_call);
  block.errand = host.errand;
  std::atomic_ref(block.ready).store(1, std::memory_order_release);
}

}  // namespace ftrace
