// Runs a function of a planned executable an instruction at a time, as if a signal or a debugger
// could come anywhere. The function must do the same each time, and return a sum of what it did.

#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <set>

#include "ftrace/base/bytes.h"
#include "test/planner/applier/applier.h"

namespace ftrace::test {
namespace {

using Body = long();
using Place = std::pair<uintptr_t, uintptr_t>;  // The program counter and the stack pointer.

constexpr uintptr_t kHarmBytes = 37;
constexpr greg_t kTrapFlag = 0x100;
constexpr uintptr_t kKeptValue = 0x12345678;

const Applied& program = applied[0];
void (*on_step)(greg_t* registers);

// Calls `body` with the trap flag set, and a known value in rbx and rbp.
[[gnu::naked]] long call_stepping(Body* /*body*/) {
  asm(R"(
    push %%rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %%rbx, -16
    push %%rbp; .cfi_adjust_cfa_offset 8; .cfi_offset %%rbp, -24
    push %%rax; .cfi_adjust_cfa_offset 8
    mov $%c0, %%ebx
    mov $%c0, %%ebp
    pushf; orl $%c1, (%%rsp); popf
    call *%%rdi
    pushf; andl $~%c1, (%%rsp); popf
    pop %%rcx; .cfi_adjust_cfa_offset -8
    pop %%rbp; .cfi_adjust_cfa_offset -8
    pop %%rbx; .cfi_adjust_cfa_offset -8
    ret)" ::"i"(kKeptValue),
      "i"(kTrapFlag));
}

bool is_in_harness(uintptr_t address) {
  constexpr uintptr_t kBytes = 48;
  return address - address_of(call_stepping) < kBytes;
}

bool is_in_plan(uintptr_t address) {
  return address - address_of(program.plan) < header_of(program.plan).bytes;
}

bool is_in_counter(uintptr_t address) {
  return !is_in_plan(address) && address_of(program.plan) < address &&
         address < address_of(program.counts);
}

long run_stepping(Body* body, void (*handler)(greg_t*)) {
  on_step = handler;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    if (!is_in_harness(registers[REG_RIP])) on_step(registers);
  };
  sigaction(SIGTRAP, &action, nullptr);
  return call_stepping(body);
}

std::set<Place> places_untraced;
long checked_in_plan = 0;

struct Backtrace {
  bool is_past_plan = false;
  Place stood_for = {};
  bool is_whole = false;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* state) {
  constexpr int kRbx = 3;
  constexpr int kRbp = 6;
  constexpr int kRsp = 7;
  Backtrace& trace = *static_cast<Backtrace*>(state);
  const uintptr_t address = _Unwind_GetIP(context);
  if (trace.is_past_plan) trace.stood_for = {address, _Unwind_GetGR(context, kRsp)};
  trace.is_past_plan = is_in_plan(address);
  if (!is_in_harness(address)) return _URC_NO_REASON;
  trace.is_whole =
      _Unwind_GetGR(context, kRbx) == kKeptValue && _Unwind_GetGR(context, kRbp) == kKeptValue;
  return _URC_END_OF_STACK;
}

void check_backtrace(greg_t* registers) {
  const uintptr_t address = registers[REG_RIP];
  if (is_in_counter(address)) return;
  Backtrace trace;
  _Unwind_Backtrace(visit_frame, &trace);
  const bool stands_for_place = trace.stood_for.first != 0;
  checked_in_plan += stands_for_place ? 1 : 0;
  if (trace.is_whole && (!stands_for_place || places_untraced.contains(trace.stood_for))) return;
  const uintptr_t base = is_in_plan(address) ? address_of(program.plan) : program.bias;
  fprintf(stderr, "at %lx, which stands for %lx\n", address - base,
          trace.stood_for.first - program.bias);
  require(false, trace.is_whole ? "a trampoline stands for the wrong place" : "a backtrace broke");
}

enum ChildStatus { kStayed = 10, kMoved = 11 };

plan::Move::When direction;
long threads_moved = 0;
int status_of_child = 0;  // 0 in the parent.

// A child process switches the windows here, and runs on to the end with no more steps.
void switch_windows(greg_t* registers) {
  const uintptr_t address = registers[REG_RIP];
  // Every sled leads to the same code, so the steps inside it are not tried.
  if (is_in_counter(address) || address - address_of(do_harm) < kHarmBytes) return;
  if (const pid_t child = fork()) {
    int status = 0;
    waitpid(child, &status, 0);
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    threads_moved += code == kMoved ? 1 : 0;
    if (code != kMoved && code != kStayed) fprintf(stderr, "at %lx\n", address - program.bias);
    return require(code == kMoved || code == kStayed, "the result has changed");
  }
  status_of_child = kStayed;
  set_windows(program, direction == plan::Move::kGoingIn);
  for (const plan::Move& move : list(program.plan, header_of(program.plan).moves)) {
    if (move.when != direction || program.bias + move.address != address) continue;
    registers[REG_RIP] = address_of(program.plan) + move.offset;
    status_of_child = kMoved;
  }
  registers[REG_EFL] &= ~kTrapFlag;
}

}  // namespace

// Returns how many of the backtraces went through a trampoline.
extern "C" long check_unwinding_at_each_step(Body* body) {
  set_windows(program, false);
  const long expected = run_stepping(body, [](greg_t* registers) {
    places_untraced.insert({registers[REG_RIP], registers[REG_RSP]});
    // The trap after a system call comes an instruction late.
    if (load<uint16_t>(registers[REG_RIP]) == 0x050f)
      places_untraced.insert({registers[REG_RIP] + 2, registers[REG_RSP]});
  });
  set_windows(program, true);
  require(run_stepping(body, check_backtrace) == expected, "the result has changed");
  return checked_in_plan;
}

// Puts the windows in, or takes them out, at each step in turn. Returns how often the thread had to
// be moved.
extern "C" long check_switching_at_each_step(Body* body, int goes_in) {
  const long expected = body();
  direction = goes_in != 0 ? plan::Move::kGoingIn : plan::Move::kComingOut;
  threads_moved = 0;
  if (goes_in != 0) set_windows(program, false);
  const long result = run_stepping(body, switch_windows);
  if (status_of_child != 0) _exit(result == expected ? status_of_child : 1);
  set_windows(program, false);
  set_windows(program, true);
  return threads_moved;
}

}  // namespace ftrace::test
