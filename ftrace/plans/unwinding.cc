#include "ftrace/plans/unwinding.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/arch/cpu.h"
#include "ftrace/arch/detours.h"
#include "ftrace/base/memory.h"
#include "ftrace/base/system.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/plans/loader.h"

// GDB's manual gives these names and layouts, under "JIT Compilation Interface".
extern "C" {

struct JitEntry {
  JitEntry* next;
  JitEntry* previous;
  const void* file;
  uint64_t file_bytes;
};

struct JitDescriptor {
  enum Action : uint32_t { kNone, kRegister, kUnregister };

  uint32_t version;
  Action action;
  JitEntry* relevant;
  JitEntry* first;
};

[[gnu::used]] JitDescriptor __jit_debug_descriptor = {1, JitDescriptor::kNone, nullptr, nullptr};

[[gnu::used, gnu::noinline]] void __jit_debug_register_code() { asm volatile("" ::: "memory"); }
}

namespace ftrace::plans {
namespace {

// An ELF file that gives one rule for unwinding a whole block of thunks.
struct ThunkFile {
  static constexpr char kNames[] = "\0.text\0.eh_frame\0.shstrtab";

  Elf64_Ehdr header;
  Elf64_Shdr sections[4];
  struct [[gnu::packed]] {
    uint8_t encodings[4];
    const void* frames;
  } eh_frame_header;
  alignas(8) struct {
    uint32_t common_bytes;
    uint32_t common_id;
    char rules[32];
    uint32_t bytes;
    uint32_t common;
    uint64_t start;
    uint64_t code_bytes;
    uint64_t end;
  } frames;
  char names[sizeof kNames];
};

// These are never freed, because any thread may be reading the list.
struct Code {
  bool holds(uintptr_t address) const { return address - start < bytes; }
  bool is_plan_of(const void* map) const {
    return bytes != 0 && plan != nullptr && link_map == map;
  }

  std::atomic<uintptr_t> start;
  std::atomic<size_t> bytes;  // 0 while the record is free.
  const void* eh_frame_header;
  const void* link_map;
  const Plan* plan;
  uintptr_t bias;
  Code* next;
  JitEntry entry;
  ThunkFile file;
};

using FindObject = int(uintptr_t address, arch::FoundObject* found);

constinit Arena arena = {};
std::atomic<Code*> all_code;
FindObject* loaders_find_object;
uintptr_t slot_to_take;  // The pointer to that, until it leads here.

Code* code_at(uintptr_t address) {
  Code* code = all_code;
  while (code != nullptr && !code->holds(address)) code = code->next;
  return code;
}

int find_object(uintptr_t address, arch::FoundObject* found) {
  if (loaders_find_object(address, found) == 0) {
    const Code* plan = all_code;
    while (plan != nullptr && !plan->is_plan_of(found->link_map)) plan = plan->next;
    if (const void* header =
            plan != nullptr ? plan->plan->eh_frame_header_of_hop(address) : nullptr)
      found->eh_frame_header = header;
    return 0;
  }
  const Code* code = code_at(address);
  if (code == nullptr) return -1;
  *found = {0, code->start, code->start + code->bytes, code->link_map, code->eh_frame_header};
  return 0;
}

void tell_debugger(JitDescriptor::Action action, JitEntry& entry) {
  __jit_debug_descriptor.relevant = &entry;
  __jit_debug_descriptor.action = action;
  __jit_debug_register_code();
  __jit_debug_descriptor.action = JitDescriptor::kNone;
}

// Null if that code has a record already, or there is no memory.
Code* claim(uintptr_t start) {
  if (code_at(start) != nullptr) return nullptr;
  Code* code = all_code;
  while (code != nullptr && code->bytes != 0) code = code->next;
  if (code == nullptr) {
    code = arena.allocate<Code>();
    if (code == nullptr) return nullptr;
    code->next = all_code;
    all_code = code;
  }
  code->start = start;
  code->link_map = loaded_executable().map;
  code->plan = nullptr;
  return code;
}

void publish(Code& code, size_t bytes, const void* eh_frame_header, std::string_view file) {
  code.eh_frame_header = eh_frame_header;
  code.bytes = bytes;
  code.entry = {__jit_debug_descriptor.first, nullptr, file.data(), file.size()};
  if (file.empty()) return;
  if (code.entry.next != nullptr) code.entry.next->previous = &code.entry;
  __jit_debug_descriptor.first = &code.entry;
  tell_debugger(JitDescriptor::kRegister, code.entry);
}

void fill(ThunkFile& file, uintptr_t start, size_t bytes) {
  constexpr uint8_t kAbsolute = 0;
  constexpr uint8_t kOmitted = 0xff;
  file = {};
  Elf64_Ehdr& header = file.header;
  store_text(reinterpret_cast<char*>(header.e_ident), ELFMAG "\2\1\1");
  header.e_type = ET_DYN;
  header.e_machine = arch::kElfMachine;
  header.e_version = EV_CURRENT;
  header.e_shoff = offsetof(ThunkFile, sections);
  header.e_ehsize = sizeof header;
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = std::size(file.sections);
  header.e_shstrndx = header.e_shnum - 1;
  file.sections[1] = {1, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, start, 0, bytes, 0, 0, 1, 0};
  file.sections[2] = {7,
                      SHT_PROGBITS,
                      SHF_ALLOC,
                      address_of(&file.frames),
                      offsetof(ThunkFile, frames),
                      sizeof file.frames,
                      0,
                      0,
                      8,
                      0};
  file.sections[3] = {17, SHT_STRTAB, 0, 0, offsetof(ThunkFile, names), sizeof file.names,
                      0,  0,          1, 0};
  store_text(file.names, bytes_of(ThunkFile::kNames));
  file.eh_frame_header = {{1, kAbsolute, kOmitted, kOmitted}, &file.frames};

  auto& frames = file.frames;
  frames.common_bytes = sizeof frames.common_id + sizeof frames.rules;
  store_text(frames.rules, head(arch::thunk_unwind_rules(), sizeof frames.rules));
  frames.bytes = address_of(&frames.end) - address_of(&frames.common);
  frames.common = address_of(&frames.common) - address_of(&frames);
  frames.start = start;
  frames.code_bytes = bytes;
}

// glibc's _dl_find_object() only jumps through a pointer of the loader's.
uintptr_t pointer_to_find_object(const Image& image) {
  const std::optional<ElfSymbol> symbol = image.dynamic_symbols().find("_dl_find_object");
  return symbol && symbol->is_defined
             ? arch::field_jumped_through(image.code_from(image.bias() + symbol->address))
             : 0;
}

}  // namespace

void find_loaders_lookup() {
  static bool has_tried;
  if (std::exchange(has_tried, true)) return;
  const std::optional<LoadedModule> libc = loaded_libc();
  if (!libc || loader_header() == nullptr) return;
  const uintptr_t pointer = pointer_to_find_object(Image(libc->header));
  const Image loader(loader_header());
  if (pointer == 0 || pointer - loader.start() >= loader.end() - loader.start() ||
      loader.code_from(load<uintptr_t>(pointer)).empty()) {
    return;
  }
  loaders_find_object = load<FindObject*>(pointer);
  slot_to_take = pointer;
}

void answer_unwinders() {
  find_loaders_lookup();
  if (slot_to_take != 0)
    write_slot(Image(loader_header()), std::exchange(slot_to_take, 0), address_of(find_object));
}

Image ask_loader_for_image(uintptr_t address) {
  struct Search {
    uintptr_t address;
    arch::FoundObject found;
  } search = {address, {}};
  const auto ask = [](void* bytes) {
    auto& own = *static_cast<Search*>(bytes);
    if (loaders_find_object(own.address, &own.found) != 0) own.found.start = 0;
  };
  if (loaders_find_object != nullptr) ftrace_call_foreign(ask, &search, arch::best_vector_save());
  const bool has_header = search.found.start != 0 && sys::is_readable(search.found.start) &&
                          has_prefix(bytes_of(load<Elf64_Ehdr>(search.found.start)), ELFMAG);
  return has_header ? Image(reinterpret_cast<const Elf64_Ehdr*>(search.found.start)) : Image();
}

void describe_plan(const Plan& plan, uintptr_t bias, const void* link_map) {
  Code* code = claim(plan.address_at(0));
  if (code == nullptr) return;
  code->link_map = link_map;
  code->plan = &plan;
  code->bias = bias;
  publish(*code, plan.bytes().size(), &plan.bytes()[plan.eh_frame_header()], plan.bytes());
}

void describe_thunks(uintptr_t start, size_t bytes) {
  Code* code = claim(start);
  if (code == nullptr) return;
  fill(code->file, start, bytes);
  publish(*code, bytes, &code->file.eh_frame_header, bytes_of(code->file));
}

void describe_image(const Image& image) {
  for (const Elf64_Phdr& segment : image.segments()) {
    Code* code = segment.p_type == PT_GNU_EH_FRAME ? claim(image.start()) : nullptr;
    if (code == nullptr) continue;
    publish(*code, image.end() - image.start(),
            reinterpret_cast<void*>(image.bias() + segment.p_vaddr), {});
  }
}

void forget_code(uintptr_t start) {
  Code* code = code_at(start);
  if (code == nullptr) return;
  code->bytes = 0;
  JitEntry& entry = code->entry;
  (entry.previous != nullptr ? entry.previous->next : __jit_debug_descriptor.first) = entry.next;
  if (entry.next != nullptr) entry.next->previous = entry.previous;
  tell_debugger(JitDescriptor::kUnregister, entry);
}

// An unwinder looks up a return address by the byte before it. So a sled at an entry or an exit
// maps to the function's address plus 1, which has the rules of its first instruction.
uintptr_t original_address(uintptr_t address) {
  const Code* code = code_at(address);
  if (code == nullptr || code->plan == nullptr) return address;
  const uintptr_t offset = address - code->start;
  const std::span<const plan::Unit> units = code->plan->units();
  const auto after = std::ranges::upper_bound(units, offset, {}, &plan::Unit::trampolines);
  if (after == units.begin()) return address;
  for (const plan::Sled& sled : code->plan->sleds_of(after[-1])) {
    if (sled.offset + kSledBytes != offset) continue;
    if (sled.kind == SledKind::kReturnSite) return code->bias + sled.return_address;
    if (sled.kind == SledKind::kLanding) return code->bias + sled.return_address + 1;
    if (sled.kind >= SledKind::kBeforeSystemCall) return address;
  }
  return code->bias + after[-1].address + 1;
}

}  // namespace ftrace::plans
