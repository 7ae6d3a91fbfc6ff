#include "ftrace/plans/loader.h"

#include "ftrace/arch/detours.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/plans/bridges.h"
#include "ftrace/plans/plans.h"

namespace ftrace::plans {
namespace {

// What follows an r_debug of version 2.
struct Namespace {
  r_debug debug;
  const r_debug* next;
};

struct Watch {
  Image loader;
  uintptr_t place = 0;
  uintptr_t bridge = 0;
  bool is_on = false;
  char old_bytes[arch::kJumpBytes] = {};
};

constinit Watch watch;

bool is_header(uintptr_t address) {
  return address != 0 && sys::is_readable(address) &&
         has_prefix(bytes_of(load<Elf64_Ehdr>(address).e_ident), ELFMAG);
}

// A linker puts the program headers in the first page. A tool that has edited the file may not.
const Elf64_Ehdr* executable_header() {
  static const Elf64_Ehdr* header;
  constexpr size_t kMostPages = 1 << 18;
  uintptr_t page = round_down(address_of(process.executable_segments), arch::kPageBytes);
  for (size_t i = 0; header == nullptr && page != 0 && i < kMostPages;
       i++, page -= arch::kPageBytes) {
    if (is_header(page)) header = reinterpret_cast<const Elf64_Ehdr*>(page);
  }
  return header;
}

const r_debug* first_space() {
  const Elf64_Ehdr* header = executable_header();
  return header != nullptr ? reinterpret_cast<const r_debug*>(Image(header).dynamic_value(DT_DEBUG))
                           : nullptr;
}

const r_debug* space_after(const r_debug* space) {
  return space->r_version >= 2 ? reinterpret_cast<const Namespace*>(space)->next : nullptr;
}

// A library starts at its bias, unless it was linked for an address of its own.
const Elf64_Ehdr* header_of(const link_map& map) {
  uintptr_t page = map.l_addr;
  if (!is_header(page)) {
    constexpr size_t kMostPages = 1 << 16;
    page = round_down(address_of(map.l_ld), arch::kPageBytes);
    for (size_t i = 0; i < kMostPages && page != 0 && !is_header(page); i++)
      page -= arch::kPageBytes;
    if (!is_header(page)) return nullptr;
  }
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(page);
  return sys::is_readable(page + header->e_phoff) && Image(header).bias() == map.l_addr ? header
                                                                                        : nullptr;
}

// The bytes after the first are padding, which no thread runs while the first byte is a ret. So the
// first byte is written last for the jump, and first for the restore.
bool write_at_place(std::string_view bytes, bool is_jump) {
  CodeWriter writer(watch.loader);
  for (const bool is_head : {!is_jump, is_jump}) {
    writer.write(watch.place + (is_head ? 0 : 1), is_head ? head(bytes, 1) : tail(bytes, 1));
    serialise_all_cores();
  }
  return writer.error() == 0;
}

}  // namespace

LoaderState loader_state() {
  LoaderState state = LoaderState::kSettled;
  for (const r_debug* space = first_space(); space != nullptr; space = space_after(space)) {
    const auto now = __atomic_load_n(&space->r_state, __ATOMIC_ACQUIRE);
    if (now == r_debug::RT_DELETE) return LoaderState::kRemoving;
    if (now == r_debug::RT_ADD) state = LoaderState::kAdding;
  }
  return state;
}

LoadedModules::LoadedModules()
    : space_(first_space()), map_(space_ != nullptr ? space_->r_map : nullptr) {}

const LoadedModule* LoadedModules::next() {
  while (map_ == nullptr) {
    if (space_ != nullptr) space_ = space_after(space_);
    if (space_ == nullptr) return nullptr;
    map_ = space_->r_map;
  }
  if (map_ == first_space()->r_map) {
    module_ = loaded_executable();
  } else {
    module_ = {header_of(*map_), map_->l_name != nullptr ? map_->l_name : "", map_, false,
               map_->l_addr == space_->r_ldbase};
  }
  map_ = map_->l_next;
  return &module_;
}

LoadedModule loaded_executable() {
  const r_debug* space = first_space();
  return {executable_header(), process.executable_name != nullptr ? process.executable_name : "",
          space != nullptr ? space->r_map : nullptr, true, false};
}

const Elf64_Ehdr* loader_header() {
  const r_debug* space = first_space();
  return space != nullptr && is_header(space->r_ldbase)
             ? reinterpret_cast<const Elf64_Ehdr*>(space->r_ldbase)
             : nullptr;
}

bool watch_loader(void (*observer)()) {
  if (watch.is_on || loader_header() == nullptr) return watch.is_on;
  watch.loader = Image(loader_header());
  watch.place = arch::place_in_empty_function(watch.loader.code_from(first_space()->r_brk));
  if (watch.place == 0) return false;
  if (watch.bridge == 0) {
    uintptr_t stubs[] = {address_of(observer)};
    if (Bridges().make(watch.loader, stubs) != 0) return false;
    watch.bridge = stubs[0];
  }
  store_text(watch.old_bytes, {reinterpret_cast<const char*>(watch.place), arch::kJumpBytes});
  char jump[arch::kJumpBytes];
  arch::encode_jump(watch.place, watch.bridge, jump);
  watch.is_on = write_at_place(bytes_of(jump), true);
  return watch.is_on;
}

// A debugger that has put its breakpoint on the jump will put the jump back, so that must stay
// whole.
void stop_watching_loader() {
  char jump[arch::kJumpBytes];
  arch::encode_jump(watch.place, watch.bridge, jump);
  if (!watch.is_on || load<char>(watch.place) != jump[0]) return;
  watch.is_on = !write_at_place(bytes_of(watch.old_bytes), false);
}

bool is_watched_code(uintptr_t address, size_t bytes) {
  const r_debug* space = first_space();
  if (space == nullptr) return false;
  const uintptr_t end = std::max<uintptr_t>(space->r_brk, watch.place) + arch::kJumpBytes;
  return address < end && address + bytes > space->r_brk;
}

bool is_libc(const Image& image) {
  return has_prefix(tail(image.dynamic_table(DT_STRTAB), image.dynamic_value(DT_SONAME)),
                    "libc.so.");
}

// The list may be changing, but not as far as the libc, which came with the program.
std::optional<LoadedModule> loaded_libc() {
  for (LoadedModules all; const LoadedModule* module = all.next();) {
    if (module->header != nullptr && is_libc(Image(module->header))) return *module;
  }
  return std::nullopt;
}

const char* path_of_runtime_library() {
  if (loader_state() != LoaderState::kSettled) return nullptr;
  for (LoadedModules all; const LoadedModule* module = all.next();) {
    if (std::string_view(module->name).ends_with("/libftrace.so")) return module->name;
  }
  return nullptr;
}

}  // namespace ftrace::plans
