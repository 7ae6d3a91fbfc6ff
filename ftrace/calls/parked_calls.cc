#include "ftrace/calls/parked_calls.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/process_page.h"
#include "ftrace/base/system.h"
#include "ftrace/calls/call_stack.h"

namespace ftrace {
namespace {

using State = Fiber::State;

// Past this many records for one stack, fibers with the same callers share one. So fibers that
// end inside their calls, on a stack that is used again and again, do not pile up.
constexpr size_t kCrowd = 64;

bool change_state(Fiber& fiber, State from, State to) {
  return fiber.state.compare_exchange_strong(from, to, std::memory_order_seq_cst,
                                             std::memory_order_seq_cst);
}

// Whether `b` is another fiber, which is parked with the same calls.
bool are_twins(const Fiber& a, const Fiber& b) {
  if (b.state != State::kParked || &a == &b || a.count != b.count) return false;
  for (size_t i = 0; i < a.count; i++) {
    const Frame& x = a.calls[i];
    const Frame& y = b.calls[i];
    if (x.stack_pointer != y.stack_pointer || x.return_address != y.return_address ||
        x.function != y.function) {
      return false;
    }
  }
  return true;
}

}  // namespace

Frames Fiber::own_part(Frames all) const {
  size_t own = all.size();
  while (own > 1 && signal_stack.holds(all[own - 1].stack_pointer)) own--;
  return all.first(own);
}

bool Fiber::is_waiting(uint32_t present_run) const {
  return state == State::kParked && !is_overlaid && run == present_run &&
         sys::may_hold(calls->return_slot(), calls->return_address);
}

void ParkedCalls::note_start(uintptr_t return_address) {
  if (is_start(return_address)) return;
  const std::span ways(starts_ + return_address % kStarts, kStartWays);
  for (std::atomic<uintptr_t>& way : ways) {
    uintptr_t none = 0;
    if (way.compare_exchange_strong(none, return_address)) return;
  }
  ways.front() = return_address;
}

bool ParkedCalls::is_start(uintptr_t return_address) const {
  for (size_t way = 0; way < kStartWays; way++) {
    if (starts_[return_address % kStarts + way] == return_address) return true;
  }
  return false;
}

void* ParkedCalls::allocate(size_t bytes) {
  constexpr size_t kChunkBytes = 256 << 10;
  bytes = round_up(bytes, sizeof(Frame));
  for (;;) {
    Chunk* chunk = chunk_;
    const size_t end = chunk != nullptr ? chunk->used += bytes : 0;
    if (chunk != nullptr && end <= chunk->bytes)
      return reinterpret_cast<char*>(chunk) + end - bytes;
    const size_t size = round_up(sizeof(Frame) + bytes, kChunkBytes);
    auto* fresh = reinterpret_cast<Chunk*>(sys::map(size));
    if (fresh == nullptr) return nullptr;
    fresh->previous = chunk;
    fresh->bytes = size;
    fresh->used = sizeof(Frame);
    if (!chunk_.compare_exchange_strong(chunk, fresh)) sys::unmap(fresh, size);
  }
}

void ParkedCalls::free_memory() {
  for (Chunk* next = chunk_; next != nullptr;) {
    Chunk* chunk = std::exchange(next, next->previous);
    sys::unmap(chunk, chunk->bytes);
  }
}

std::atomic<void*>* ParkedCalls::list_at(uintptr_t address, bool creates) {
  std::atomic<void*>* slot = &tree_;
  for (int level = kLevels; level-- > 0;) {
    if (*slot == nullptr && creates) {
      void* none = nullptr;
      slot->compare_exchange_strong(none, allocate(kNodeSlots * sizeof *slot));
    }
    auto* node = static_cast<std::atomic<void*>*>(slot->load());
    if (node == nullptr) return nullptr;
    slot = node + (address / kGranule >> level * kNodeBits) % kNodeSlots;
  }
  return slot;
}

void ParkedCalls::overlay(uintptr_t bottom, uintptr_t top, const Fiber* heir) {
  bottom = std::max(bottom, top - std::min(top, CallStack::kLargestFrame));
  for_each_list(bottom, top, [&](Fiber& first) {
    for (Fiber* fiber = &first; fiber != nullptr; fiber = fiber->next) {
      const bool is_older = heir == nullptr || fiber->serial < heir->serial;
      if (is_older && fiber->root >= bottom && fiber->root < top) fiber->is_overlaid = true;
    }
  });
}

void ParkedCalls::renew(uintptr_t bottom, uintptr_t top) {
  overlay(bottom, top);
  new_top_ = top - bottom >= Frame::kNearBytes ? top : 0;
}

void ParkedCalls::note_root(uintptr_t root) {
  overlay(root - kGranule, root + kGranule);
  if (new_top_above(root) != UINTPTR_MAX) new_top_ = 0;
}

void ParkedCalls::extend(Fiber& fiber, uintptr_t stack_pointer) {
  const uintptr_t span = fiber.root - stack_pointer;
  if (stack_pointer >= fiber.lowest || span > CallStack::kLargestFrame) return;
  // Fibers that began close to its root were already marked by note_root().
  if (span > kGranule && sees_all_calls()) overlay(stack_pointer, fiber.lowest, &fiber);
  fiber.lowest = stack_pointer;
  for (uintptr_t deepest = deepest_; deepest < span;) {
    if (deepest_.compare_exchange_weak(deepest, span)) break;
  }
}

Fiber* ParkedCalls::twin_of(const Fiber& fiber) {
  Fiber* twin = first_of(list_at(fiber.root, false));
  while (twin != nullptr && !are_twins(fiber, *twin)) twin = twin->next;
  return twin;
}

Fiber* ParkedCalls::add_record(std::atomic<void*>& list) {
  auto* fiber = static_cast<Fiber*>(allocate(sizeof(Fiber)));
  if (fiber == nullptr) return nullptr;
  fiber->next = first_of(&list);
  list = fiber;
  return fiber;
}

Fiber* ParkedCalls::begin(uintptr_t root, CallStack& owner, uint32_t run) {
  std::atomic<void*>* list = list_at(root, true);
  if (list == nullptr) return nullptr;
  Fiber* fiber = nullptr;
  Fiber* latest = nullptr;
  size_t crowd = 0;
  for (Fiber* other = first_of(list); other != nullptr; other = other->next) {
    const State state = other->state;
    if (state == State::kFree || (state == State::kParked && other->run != run)) {
      fiber = other;
    } else if (state == State::kParked) {
      crowd++;
      if (latest == nullptr || other->serial > latest->serial) latest = other;
    }
  }
  if (Fiber* twin = fiber == nullptr && crowd >= kCrowd ? twin_of(*latest) : nullptr) {
    twin->twins += 1 + latest->twins;
    fiber = latest;
  }
  if (fiber == nullptr) fiber = add_record(*list);
  if (fiber == nullptr) return nullptr;
  fiber->signal_stack = {};
  fiber->count = fiber->twins = fiber->parked_at = 0;
  fiber->serial = ++begun_;
  fiber->root = fiber->lowest = root;
  fiber->is_overlaid = false;
  fiber->run = run;
  fiber->owner = &owner;
  fiber->state.store(State::kRunning, std::memory_order_release);
  return fiber;
}

// One record in a list is enough, because a new handler overwrites the last one's frames.
void ParkedCalls::note_handler(Fiber& fiber, StackRange signal_stack, uintptr_t stack_pointer) {
  fiber.signal_stack = signal_stack;
  std::atomic<void*>* list = list_at(stack_pointer, true);
  Fiber* handler = first_of(list);
  while (handler != nullptr && handler->state != State::kHandler) handler = handler->next;
  if (handler == nullptr && list != nullptr) handler = add_record(*list);
  if (handler == nullptr) return;
  handler->root = handler->lowest = stack_pointer;
  handler->interrupted = &fiber;
  handler->state.store(State::kHandler, std::memory_order_release);
}

bool ParkedCalls::fill(Fiber& fiber, Frames calls) {
  if (calls.size() > fiber.capacity) {
    const size_t capacity = calls.size() + calls.size() / 2 + 1;
    void* memory = allocate(capacity * sizeof(Frame));
    if (memory == nullptr) return false;
    fiber.calls = static_cast<Frame*>(memory);
    fiber.capacity = capacity;
  }
  std::copy_n(calls.data(), calls.size(), fiber.calls);
  std::atomic_ref(fiber.count).store(calls.size(), std::memory_order_release);
  return true;
}

bool ParkedCalls::park(Fiber& fiber, Frames calls, uint64_t ticks) {
  const bool is_kept = !calls.empty() && fill(fiber, calls);
  if (is_kept && !fiber.is_overlaid) extend(fiber, fiber.own_part(calls).back().stack_pointer);
  fiber.parked_at = ticks;
  fiber.epoch = process_epoch();
  if (change_state(fiber, State::kRunning, is_kept ? State::kParked : State::kFree)) return true;
  fiber.state = State::kFree;
  return false;
}

// Null if the record has changed hands meanwhile, or there is no memory.
Fiber* ParkedCalls::take(Fiber& found, Frames calls, CallStack& owner) {
  const bool was_parked = calls.data() == found.calls;
  // While it counts as running, begin() leaves it alone.
  if (was_parked && !change_state(found, State::kParked, State::kRunning)) return nullptr;
  if (was_parked && found.twins == 0) {
    found.owner = &owner;
    found.is_overlaid = false;
    return &found;
  }
  CallStack& last_owner = *found.owner;
  Fiber* fiber = begin(found.root, owner, found.run);
  if (was_parked) found.state = State::kParked;
  if (fiber == nullptr) return nullptr;
  // The calls of a running fiber stay as they are until its thread has parked it.
  if (!fill(*fiber, calls) ||
      (!was_parked && (fiber == &found || !change_state(found, State::kRunning, State::kMoved)))) {
    fiber->state = State::kFree;
    return nullptr;
  }
  fiber->epoch = process_epoch();
  fiber->lowest = found.lowest;
  fiber->signal_stack = found.signal_stack;
  if (was_parked) {
    found.twins--;
    for (Frame& call : fiber->parked()) call.start_ticks = 0;
  } else {
    std::swap(fiber->attachment, found.attachment);
    last_owner.lose_fiber(calls.data(), fiber->parked());
  }
  return fiber;
}

}  // namespace ftrace
