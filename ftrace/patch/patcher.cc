#include "ftrace/patch/patcher.h"

#include <algorithm>

#include "ftrace/patch/code_writer.h"

namespace ftrace {
namespace {

constexpr size_t kSledsAhead = 16;

[[gnu::always_inline]] inline void take_step(CodeWriter& writer, uintptr_t sled, SledShape shape,
                                             int32_t distance, PatchStep step) {
  const bool becomes_a_call = shape == SledShape::kNop || shape == SledShape::kReturnSite;
  if (Patcher::is_before_the_program && becomes_a_call && distance != 0) {
    if (step == PatchStep::kNeutralise) writer.write(sled, bytes_of(whole_sled(distance)));
    return;
  }
  const CodeChange change = plan_change(reinterpret_cast<const char*>(sled), shape, distance, step);
  if (change.size != 0) writer.write(sled + change.offset, {change.bytes, change.size});
}

}  // namespace

void Patcher::set(size_t function, const Stubs* stubs, Hook::Part part) {
  if (module_.sleds.empty() || (stubs != nullptr && error_ != 0)) return;
  Hook& hook = module_.hooks[function];
  if (part == Hook::kLandings && hook.part == Hook::kReturnsAndLandings) part = hook.part;
  const bool is_on = hook.thunks != nullptr;
  if (is_on != (stubs != nullptr) || hook.part != part) {
    const Thunks* thunks = stubs != nullptr ? thunks_for(module_, *stubs, error_) : nullptr;
    if (stubs != nullptr && thunks == nullptr) return;
    hook.thunks = thunks;
    hook.part = part;
    hook.is_pending = true;
    turned_on_ += is_on ? 0 : 1;
  }
  if (!hook.is_pending) return;
  first_change_ = std::min(first_change_, function);
  last_change_ = std::max(last_change_, function);
}

// Only a plan's sleds are in the order of their functions.
std::span<const Sled> Patcher::sleds_that_may_change() const {
  const std::span<const Sled> all = module_.sleds;
  if (module_.trampolines == nullptr) return all;
  return {std::ranges::lower_bound(all, first_change_, {}, &Sled::owner),
          std::ranges::upper_bound(all, last_change_, {}, &Sled::owner)};
}

long Patcher::commit() {
  if (first_change_ > last_change_) return error_;
  const std::span<const Sled> sleds = sleds_that_may_change();
  CodeWriter writer(module_.sled_image());
  if (turned_on_ > module_.functions.size() / 2) {
    writer.expect_writes(module_.sleds.front().address, module_.sleds.back().address);
  }
  for (const PatchStep step : {PatchStep::kNeutralise, PatchStep::kBody, PatchStep::kHead}) {
    if (writer.error() != 0) break;
    for (const Sled& sled : sleds) {
      const Hook& hook = module_.hooks[sled.shape == SledShape::kMarker ? markers() : sled.owner];
      if (!hook.is_pending) continue;
      const size_t i = &sled - module_.sleds.data();
      const Sled& later = module_.sleds[std::min(i + kSledsAhead, module_.sleds.size() - 1)];
      __builtin_prefetch(reinterpret_cast<char*>(later.address));
      const bool is_on = hook.thunks != nullptr && hook.covers(sled.kind);
      const int32_t distance = is_on ? hook.thunks->distance(i) : 0;
      if (module_.is_unreached) {
        writer.write(sled.address, bytes_of(whole_sled(distance)));
      } else {
        take_step(writer, sled.address, sled.shape, distance, step);
      }
    }
    if (module_.is_unreached) break;
    serialise_all_cores();
  }
  if (writer.error() != 0) return writer.error();
  for (; first_change_ <= last_change_; first_change_++)
    module_.hooks[first_change_].is_pending = false;
  return error_;
}

long change_sleds(const Image& image, SledShape shape, std::span<const Keyed> changes) {
  if (changes.empty()) return 0;
  const CodeRange first = {changes[0].key, changes[0].key + kSledBytes};
  CodeWriter writer(image, changes.size() == 1 ? first : CodeRange());
  for (const PatchStep step : {PatchStep::kNeutralise, PatchStep::kBody, PatchStep::kHead}) {
    for (const auto& [sled, stub] : changes) {
      take_step(writer, sled, shape, stub != 0 ? static_cast<int32_t>(stub - sled) : 0, step);
    }
    serialise_all_cores();
  }
  return writer.error();
}

}  // namespace ftrace
