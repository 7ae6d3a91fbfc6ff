#include "ftrace/host/rebind.h"

#include <link.h>

#include <algorithm>
#include <utility>

#include "ftrace/arch/cpu.h"
#include "ftrace/base/bytes.h"
#include "ftrace/host/definitions.h"
#include "ftrace/host/interposed.h"
#include "ftrace/patch/code_writer.h"

// This is in interposers.S.
extern "C" [[gnu::visibility("hidden")]] const char ftrace_interposers[][FTRACE_INTERPOSER_BYTES];

namespace ftrace::glibc {
namespace {

uintptr_t interposer(size_t index) { return address_of(ftrace_interposers[index]); }

// `visit` takes the name and the slot of each import, whether it may be glibc's, and whether the
// slot may be read as data. A program's own definition of such a name is told from glibc's because
// it is a variable, or has no symbol version.
template <typename Visit>
void for_each_import(const Image& image, Visit visit) {
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(image.dynamic_table(DT_SYMTAB).data());
  const char* names = image.dynamic_table(DT_STRTAB).data();
  if (image.dynamic_table(DT_SYMTAB).empty() || image.dynamic_table(DT_STRTAB).empty()) return;
  const std::string_view versions = image.dynamic_table(DT_VERSYM);
  for (const auto& [tag, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
    const std::string_view table = head(image.dynamic_table(tag), image.dynamic_value(size));
    for (const Elf64_Rela& relocation : std::span(reinterpret_cast<const Elf64_Rela*>(table.data()),
                                                  table.size() / sizeof(Elf64_Rela))) {
      if (!arch::fills_got_slot(ELF64_R_TYPE(relocation.r_info))) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const bool has_version =
          !versions.empty() &&
          load<Elf64_Versym>(&versions[(&symbol - symbols) * sizeof(Elf64_Versym)]) >
              VER_NDX_GLOBAL;
      const bool may_be_glibcs =
          ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (has_version || !libc_has_versions);
      visit(names + symbol.st_name, image.bias() + relocation.r_offset, may_be_glibcs,
            arch::may_hold_address(ELF64_R_TYPE(relocation.r_info)));
    }
  }
}

// `choose` gives the new target of each slot for an interposed function, by its index and its slot.
template <typename Choose>
void rebind(const Image& image, Choose choose) {
  for_each_import(
      image, [&](std::string_view name, uintptr_t slot, bool may_be_glibcs, bool /*may_be_read*/) {
        for (size_t index = 0; index < kInterposed; index++) {
          if (name[0] != *interposed_name(index) || name != interposed_name(index) ||
              real_function(index) == nullptr || !(may_be_glibcs || defines_name(index)))
            continue;
          const uintptr_t target = choose(index, slot);
          if (target != load<uintptr_t>(slot)) write_slot(image, slot, target);
        }
      });
}

// The call must go on into the library's own libc, which has its own errno and environment.
uintptr_t detour_for(size_t index, uintptr_t slot) {
  const auto target = load<uintptr_t>(slot);
  for (size_t i = 0; i < std::size(detours) && leaves_program(index); i++) {
    Detour& detour = detours[i];
    if (target == interposer(kInterposed + i)) break;
    if (detour.target != 0 && (detour.target != target || detour.index != index)) continue;
    detour = {index, target};
    return interposer(kInterposed + i);
  }
  return target;
}

// The interposer, if the slot leads to the libc's function or would come to lead there or to us.
uintptr_t choose_target(const Image& image, size_t index, uintptr_t slot) {
  const auto target = load<uintptr_t>(slot);
  const int32_t* named = ftrace_interposed_names + index;
  // A slot that the loader has yet to bind leads into the module's own PLT.
  const bool is_unbound = !image.code_from(target).empty() &&
                          (!defines_name(index) || address_of(named) + *named == interposer(index));
  return is_unbound || target == address_of(real_function(index)) ? interposer(index) : target;
}

struct Change {
  uintptr_t slot;
  uintptr_t target;  // 0 if it is not to be made.
};

// Cancels the changes to slots that the code reads as data. The scan may take other bytes for an
// operand, which at worst leaves a slot unchanged.
void drop_slots_that_are_read(const Image& image, std::span<Change> changes) {
  if (changes.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(changes, {}, &Change::slot);
  for (const Elf64_Phdr& segment : image.segments()) {
    const std::string_view code =
        segment.p_type == PT_LOAD ? image.code_from(image.bias() + segment.p_vaddr) : "";
    for (size_t at = 2; at + sizeof(int32_t) <= code.size(); at++) {
      const uintptr_t operand = arch::operand_of(code.data() + at);
      if (operand - lowest.slot > highest.slot - lowest.slot ||
          arch::is_branch_operand(code.data() + at))
        continue;
      for (Change& change : changes) {
        if (change.slot == operand) change.target = 0;
      }
    }
  }
}

}  // namespace

void* next_definition(size_t index) {
  const char* const name = interposed_name(index);
  void* const next = find_definition(name, Search::kNext);
  return defines_name(index) || find_definition(name, Search::kFirst) == next ? next : nullptr;
}

void rebind_all(const Image& image) {
  rebind(image, [](size_t index, uintptr_t /*slot*/) { return interposer(index); });
}

void rebind_library(const Elf64_Ehdr* header, bool has_own_libc) {
  const Image image(header);
  rebind(image, [&](size_t index, uintptr_t slot) {
    return has_own_libc ? detour_for(index, slot) : choose_target(image, index, slot);
  });
}

void rebind_calls(const Image& image, std::span<const StandIn> stand_ins) {
  Change doubtful[2 * kInterposed];
  size_t count = 0;
  for_each_import(
      image, [&](std::string_view name, uintptr_t slot, bool may_be_glibcs, bool may_be_read) {
        const auto now = load<uintptr_t>(slot);
        uintptr_t target = now;
        for (size_t index = 0; index < (may_be_glibcs ? kInterposed : kDefined); index++) {
          if (name == interposed_name(index) && real_function(index) != nullptr)
            target = choose_target(image, index, slot);
        }
        for (const StandIn& each : stand_ins) {
          const bool leads_there = now == each.real || !image.code_from(now).empty();
          if (may_be_glibcs && name == each.name && each.real != 0 && leads_there)
            target = each.ours;
        }
        if (target == now) return;
        if (!may_be_read) return write_slot(image, slot, target);
        if (count < std::size(doubtful)) doubtful[count++] = {slot, target};
      });
  drop_slots_that_are_read(image, {doubtful, count});
  for (const Change& change : std::span(doubtful, count)) {
    if (change.target != 0) write_slot(image, change.slot, change.target);
  }
}

void rebind_undefined_names() {
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* /*unused*/) {
    const Image image(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
    rebind(image, [&](size_t index, uintptr_t slot) {
      return defines_name(index) ? load<uintptr_t>(slot) : choose_target(image, index, slot);
    });
    return 0;
  };
  dl_iterate_phdr(visit, nullptr);
}

}  // namespace ftrace::glibc
