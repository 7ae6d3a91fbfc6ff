// The call stack alone, fed with events on stacks that the test lays out.

#include "ftrace/calls/call_stack.h"

#include <gtest/gtest.h>

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "ftrace/base/bytes.h"

namespace ftrace::test {
namespace {

// Functions are single letters. What the observer hears is spelled "a(" for an entry, "a~(" for a
// resumption, ")" for a return, "!" for an end with no return seen, "|" for a fiber's stop and "?"
// for a guess. The functions have no unwind tables.
class CallStackTest : public testing::Test, private CallObserver {
 protected:
  static constexpr size_t kStackBytes = 1 << 20;

  CallStackTest() { stack_.reset(home(), &parked_, 1, nullptr); }
  ~CallStackTest() override {
    stack_.free_memory();
    parked_.free_memory();
  }

  // From low addresses to high: a stack, the thread's own, and another.
  uintptr_t on_lower(size_t depth) const {
    return round_up(address_of(memory_.data()), arch::kPageBytes) + kStackBytes - depth;
  }
  uintptr_t at(size_t depth) const { return on_lower(depth) + kStackBytes; }
  uintptr_t on_higher(size_t depth) const { return at(depth) + kStackBytes - 64; }

  // As a call instruction does, it leaves a return address on the stack.
  bool call(char name, Position position, uintptr_t caller = 0) {
    const uintptr_t return_address = caller + ++calls_;
    store(reinterpret_cast<char*>(position.stack_pointer) + sizeof(uintptr_t), return_address);
    return stack_.enter(position, function(name), return_address, *this);
  }
  bool call(char name, uintptr_t pointer) { return call(name, Position{pointer}); }
  void call_from(char caller, char name, uintptr_t pointer) {
    call(name, Position{pointer}, function(caller)->address);
  }

  void tail_call(char name, uintptr_t pointer) {
    stack_.jump({pointer}, function(name)->address, *this);
    stack_.enter({pointer}, function(name), load<uintptr_t>(pointer + sizeof(uintptr_t)), *this);
  }
  void jump_out_of_sight(uintptr_t pointer) { stack_.jump({pointer}, 1, *this); }
  void leave(uintptr_t pointer) { stack_.leave({pointer}, *this); }
  void land(uintptr_t pointer) { stack_.settle({pointer}, *this); }
  void make_stack(uintptr_t bottom, uintptr_t top) {
    stack_.note_fiber_stack({bottom, top}, {at(96)}, *this);
  }
  // The handler `h` runs on a signal stack, and returns at once.
  void signal_at(uintptr_t interrupted, uintptr_t instruction = 4096) {
    const stack_t signal_stack = {reinterpret_cast<void*>(on_higher(65536)), 0, 65536};
    ASSERT_EQ(sigaltstack(&signal_stack, nullptr), 0);
    call('h', Position{on_higher(64), true, true, false, interrupted, 0, instruction});
    leave(on_higher(64));
    const stack_t none = {nullptr, SS_DISABLE, 0};
    sigaltstack(&none, nullptr);
  }
  // A fiber begins with `f` at this depth, and stops in `y`.
  void stop_fiber_at(size_t depth) {
    call('f', on_lower(depth));
    call_from('f', 'y', on_lower(depth + 256));
  }
  void close_all() { stack_.close_all(*this); }

  std::string heard_;
  ParkedCalls parked_;
  std::vector<Frame> storage_{CallStack::kFirstFrames};
  CallStack stack_{storage_.data()};

 private:
  HomeStack home() const { return {at(0), at(kStackBytes)}; }

  const Function* function(char name) {
    Function& found = functions_[name];
    found.address = uintptr_t{static_cast<uint8_t>(name)} << 32;
    found.code_bytes = 100;
    return &found;
  }

  void opened(const Fiber* resumed) override {
    heard_ += static_cast<char>(stack_.frames().back().function->address >> 32);
    heard_ += resumed != nullptr ? "~(" : "(";
  }
  void guessed() override { heard_ += "?"; }
  void closing(Closing why) override { heard_ += ")!||"[static_cast<int>(why)]; }

  std::vector<char> memory_ = std::vector<char>(3 * kStackBytes + arch::kPageBytes);
  std::map<char, Function> functions_;
  uintptr_t calls_ = 0;
};

TEST_F(CallStackTest, ExitsCloseTheCallsThatEntriesOpened) {
  call('m', at(64));
  call('a', at(128));
  leave(at(128));
  call('b', at(128));
  EXPECT_EQ(stack_.depth(), 2U);
  leave(at(128));
  leave(at(64));
  EXPECT_EQ(heard_, "m(a()b())");
}

TEST_F(CallStackTest, CountsTheBytesOfStackInUse) {
  call('m', at(64));
  call('a', at(64 + 20'000));
  const Frames frames = stack_.frames();
  EXPECT_EQ(frames[1].stack_bytes - frames[0].stack_bytes, 20'000U);
}

TEST_F(CallStackTest, WithNoExitSledsStackPointersGiveTheDepth) {
  call('m', at(64));
  call('a', at(128));
  call('b', at(192));
  call('c', at(128));
  EXPECT_EQ(heard_, "m(a(b(!!c(");
}

TEST_F(CallStackTest, ACallWhoseReturnAddressIsOverwrittenIsOver) {
  call('m', at(64));
  call('a', at(128));
  // m pushes arguments, and so makes its next call from further down.
  store(reinterpret_cast<char*>(at(120)), uintptr_t{0});
  call('b', at(160));
  EXPECT_EQ(heard_, "m(a(!b(");
}

TEST_F(CallStackTest, LongjmpDropsAbandonedFrames) {
  call('m', at(64));
  for (size_t level = 1; level <= 3; level++) call('a', at(level * 30'000));
  land(at(96));
  EXPECT_EQ(heard_, "m(a(a(a(!!!");
  EXPECT_EQ(stack_.depth(), 1U);
}

TEST_F(CallStackTest, AnExitOfAnOuterCallClosesThoseInsideIt) {
  call('m', at(64));
  call('a', at(128));
  leave(at(64));
  EXPECT_EQ(heard_, "m(a(!)");
}

TEST_F(CallStackTest, TheExitOfACallThatBeganUntracedClosesNothing) {
  call('m', at(64));
  leave(at(128));
  EXPECT_EQ(heard_, "m(");
}

TEST_F(CallStackTest, ATailCallIsAChildAndItsReturnEndsBoth) {
  call('a', at(64));
  tail_call('b', at(64));
  leave(at(64));
  EXPECT_EQ(heard_, "a(b())");
}

TEST_F(CallStackTest, ATailCallIntoUntracedCodeIsOverByTheNextCallWithNoReturnSeen) {
  call('m', at(64));
  call('a', at(128));
  jump_out_of_sight(at(128));
  call('b', at(128));
  EXPECT_EQ(heard_, "m(a(!b(");
}

TEST_F(CallStackTest, AnEndlessChainOfTailCallsStopsGrowing) {
  call('a', at(64));
  for (int i = 0; i < 1000; i++) tail_call(i % 2 == 0 ? 'b' : 'a', at(64));
  EXPECT_EQ(stack_.depth(), Frame::kMaxTailChain);
  leave(at(64));
  EXPECT_EQ(stack_.depth(), 0U);
}

TEST_F(CallStackTest, AHandlerOnAnotherStackEndsNoCall) {
  for (const uintptr_t handler : {on_lower(64), on_higher(64)}) {
    heard_.clear();
    call('m', at(64));
    call('h', Position{handler, true, true, false, at(96)});
    call('a', handler - 64);
    leave(handler - 64);
    leave(handler);
    leave(at(64));
    EXPECT_EQ(heard_, "m(h(a()))");
  }
}

TEST_F(CallStackTest, ACoroutineGetsItsCallersBackWhenItResumes) {
  call('m', at(64));
  call('f', on_lower(64));
  call('y', on_lower(128));
  land(at(96));
  EXPECT_EQ(heard_, "m(f(y(||");
  heard_.clear();
  leave(on_lower(128));
  call('a', on_lower(128));
  EXPECT_EQ(heard_, "f~(y~()a(");
}

TEST_F(CallStackTest, AStackThatWasGivenToAnotherCoroutineResumesNothing) {
  call('m', at(64));
  call('f', on_lower(64));
  land(at(96));
  call('g', on_lower(64));
  EXPECT_EQ(heard_, "m(f(|g(");
}

TEST_F(CallStackTest, TheFirstCallOnANewStackIsNotUnderADeadFiberJustAboveIt) {
  call('m', at(64));
  stop_fiber_at(64);
  land(at(96));
  make_stack(on_lower(100'000), on_lower(1024));
  call('g', on_lower(1088));
  EXPECT_EQ(heard_, "m(f(y(||g(");
}

TEST_F(CallStackTest, ASignalJustBeforeANewFibersFirstCallIsNotUnderTheFiberThatRanThere) {
  call('m', at(64));
  stop_fiber_at(64);
  // The next fiber's untraced start has written over the first return address only.
  store(reinterpret_cast<char*>(on_lower(56)), uintptr_t{0});
  signal_at(on_lower(400));
  EXPECT_EQ(heard_, "m(f(y(||h()");
}

TEST_F(CallStackTest, ASignalJustBeforeANewFibersFirstCallWakesNoDeadFiber) {
  call('m', at(64));
  stop_fiber_at(64);
  land(at(96));
  heard_.clear();
  signal_at(on_lower(128));
  make_stack(on_lower(4096), on_lower(0));
  signal_at(on_lower(400));
  EXPECT_EQ(heard_, "h()h()");
}

TEST_F(CallStackTest, ASignalWakesNoDeadFiberWhoseCallIsInThePageAbove) {
  call('m', at(64));
  stop_fiber_at(arch::kPageBytes - 32);
  land(at(96));
  heard_.clear();
  signal_at(on_lower(arch::kPageBytes + 32));
  EXPECT_EQ(heard_, "h()");
}

TEST_F(CallStackTest, ASignalWakesAFiberWithOneCallOnlyIfThatIsPastItsEntry) {
  constexpr uintptr_t kStart = uintptr_t{'f'} << 32;
  call('m', at(64));
  call('f', on_lower(64));
  land(at(96));
  heard_.clear();
  signal_at(on_lower(56), kStart);
  // This is in the stub that the entry sled has called, over an old return address.
  store(reinterpret_cast<char*>(on_lower(64)), kStart + 10);
  store(reinterpret_cast<char*>(on_lower(160)), kStart + 50);
  signal_at(on_lower(200), Position::kInRuntime);
  EXPECT_EQ(heard_, "h()h()");
  signal_at(on_lower(56), kStart + 50);
  EXPECT_EQ(heard_, "h()h()f~(h()");
}

TEST_F(CallStackTest, ASignalInAFiberThatHasJustResumedIsUnderItsCalls) {
  call('m', at(64));
  stop_fiber_at(64);
  land(at(96));
  signal_at(on_lower(400));
  EXPECT_EQ(heard_, "m(f(y(||f~(y~(h()");
}

TEST_F(CallStackTest, ACallThatADeadFiberMayAlsoHaveMadeStaysInTheRunningOneAsAGuess) {
  call('m', at(64));
  call('d', on_lower(4144));
  call_from('d', 'w', on_lower(10'000));
  land(at(96));
  heard_.clear();
  call('f', on_lower(64));
  call_from('f', 'w', on_lower(128));
  call_from('w', 'a', on_lower(27'000));
  EXPECT_EQ(heard_, "f(w(?a(");
}

TEST_F(CallStackTest, CallsThatACoroutineLeftByAnExceptionNeverResume) {
  call('m', at(64));
  call('f', on_lower(64));
  call_from('f', 't', on_lower(50'000));  // f has a large frame
  land(on_lower(49'990));
  call_from('f', 'a', on_lower(50'100));
  EXPECT_EQ(heard_, "m(f(t(!a(");
}

TEST_F(CallStackTest, CallsThatAHandlerJumpedOutOfNeverResume) {
  const stack_t signal_stack = {reinterpret_cast<void*>(on_lower(kStackBytes)), 0, kStackBytes};
  ASSERT_EQ(sigaltstack(&signal_stack, nullptr), 0);
  call('m', at(64));
  for (const size_t depth : {50'000, 50'100}) {
    call('h', Position{on_lower(64), true, true, false, at(96)});
    call('a', on_lower(depth));
    land(at(96));
  }
  const stack_t none = {nullptr, SS_DISABLE, 0};
  sigaltstack(&none, nullptr);
  EXPECT_EQ(heard_, "m(h(a(!!h(a(!!");
}

TEST_F(CallStackTest, GrowsAndKeepsItsFrames) {
  constexpr size_t kDepth = 50'000;
  for (size_t level = 1; level <= kDepth; level++) ASSERT_TRUE(call('a', at(16 + 16 * level)));
  ASSERT_EQ(stack_.depth(), kDepth);
  EXPECT_EQ(stack_.frames().front().stack_pointer, at(32));
  heard_.clear();
  close_all();
  EXPECT_EQ(heard_, std::string(kDepth, '!'));
}

}  // namespace
}  // namespace ftrace::test
