#include "ftrace/patch/thunk_block.h"

#include <cerrno>
#include <utility>

#include "ftrace/base/memory.h"
#include "ftrace/patch/code_writer.h"

namespace ftrace {
namespace {

size_t record_bytes(const Module& module) {
  return sizeof(Thunks) + module.sleds.size() * sizeof(int32_t);
}

uintptr_t target_of(const Module& module, const Sled& sled, const Stubs& stubs,
                    ThunkWriter& writer) {
  if (sled.shape == SledShape::kMarker) return sled.address + static_cast<int32_t>(sled.owner);
  if (sled.kind == SledKind::kEntry) {
    return writer.entry(address_of(module.functions[sled.owner]), stubs.entry);
  }
  if (!sled.is_tail()) return sled.kind == SledKind::kReturn ? stubs.exit : stubs.landing;
  TailJump jump =
      decode_tail_jump(module.image, module.sled_image(), sled.address + sled_bytes(sled.shape));
  // A function with no sleds may be one jump, and so look like an entry of the PLT.
  if (jump.kind == TailJump::kThroughSlot && module.function_at(jump.target) != nullptr) {
    jump.kind = TailJump::kDirect;
    jump.address = jump.target;
    jump.unbound = 0;
  }
  if (sled.kind == SledKind::kTail || stubs.has_libc_exits) return writer.tail(jump, stubs.tail);
  const bool has_sleds = jump.kind == TailJump::kDirect && module.function_at(jump.address);
  return has_sleds ? writer.tail(jump, stubs.brief_tail) : stubs.brief_exit;
}

long write_thunks(const Module& module, Stubs stubs, Thunks& thunks) {
  size_t bytes = sizeof(Stubs) / sizeof(uintptr_t) * ThunkWriter::kBridgeBytes;
  for (const Sled& sled : module.sleds) {
    if (sled.kind == SledKind::kEntry) bytes += ThunkWriter::kEntryBytes;
    if (sled.is_tail()) bytes += ThunkWriter::kTailBytes;
  }
  const uintptr_t low = std::min(module.sled_image().start(), module.image.start());
  const uintptr_t high = std::max(module.sled_image().end(), module.image.end());
  const uintptr_t area = reserve_code_near(low, high, bytes);
  if (area == 0) return -ENOMEM;
  thunks = {stubs.entry,
            stubs.return_site,
            stubs.has_libc_exits,
            reinterpret_cast<char*>(area),
            bytes,
            module.thunks,
            0};

  ThunkWriter writer({thunks.code, bytes}, area);
  for (uintptr_t* stub : {&stubs.entry, &stubs.brief_tail, &stubs.tail, &stubs.exit,
                          &stubs.brief_exit, &stubs.landing, &stubs.return_site}) {
    const bool has_operand =
        stub == &stubs.entry || stub == &stubs.brief_tail || stub == &stubs.tail;
    *stub = writer.bridge(*stub, std::min(area, low), std::max(area + bytes, high), has_operand);
  }
  thunks.return_site = stubs.return_site;
  auto* distances = reinterpret_cast<int32_t*>(&thunks + 1);
  for (const Sled& sled : module.sleds) {
    *distances++ = static_cast<int32_t>(target_of(module, sled, stubs, writer) - sled.address);
  }
  return make_executable(writer.code());
}

void free_block(const Module& module, Thunks* thunks) {
  sys::unmap(thunks->code, thunks->code_bytes);
  sys::unmap(thunks, record_bytes(module));
}

}  // namespace

const Thunks* thunks_for(Module& module, const Stubs& stubs, long& error) {
  for (const Thunks* thunks = module.thunks; thunks != nullptr; thunks = thunks->next) {
    if (thunks->entry_stub == stubs.entry && thunks->site_stub == stubs.return_site &&
        thunks->has_libc_exits == stubs.has_libc_exits) {
      return thunks;
    }
  }
  auto* thunks = reinterpret_cast<Thunks*>(sys::map(record_bytes(module)));
  error = thunks != nullptr ? write_thunks(module, stubs, *thunks) : -ENOMEM;
  if (error == 0) return module.thunks = thunks;
  if (thunks != nullptr) free_block(module, thunks);
  return nullptr;
}

void free_thunks(Module& module) {
  module.return_sites.code_bytes = 0;
  while (module.thunks != nullptr) {
    free_block(module, std::exchange(module.thunks, module.thunks->next));
  }
}

}  // namespace ftrace
