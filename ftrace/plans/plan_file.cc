#include "ftrace/plans/plan_file.h"

#include <algorithm>
#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/plans/few_bytes.h"

namespace ftrace::plans {
namespace {

constexpr size_t kChecksumBlock = 32;

template <typename T>
void add_to(char* field, uintptr_t amount) {
  store(field, static_cast<T>(load<T>(field) + amount));
}

}  // namespace

const char* Plan::open(std::span<char> bytes, uintptr_t bias) {
  bytes_ = bytes;
  bias_ = bias;
  if (!holds(plan::kHeaderOffset, sizeof(plan::Header))) return "is cut short";
  if (bytes_of(header().magic) != bytes_of(plan::kMagic)) return "is not a plan";
  if (header().version != plan::kVersion) return "is of another version";
  if (header().bytes != bytes.size() || bytes.size() % kChecksumBlock != 0) return "is cut short";
  uint64_t& field = const_cast<plan::Header&>(header()).checksum;
  const uint64_t expected = std::exchange(field, 0);
  const bool is_whole = plan::checksum(this->bytes()) == expected;
  field = expected;
  // The fixups come first, so that none can change what has been checked.
  const bool is_sound = is_whole && apply_fixups() && has_sound_tables() && has_sound_units() &&
                        (units().empty() || find_eh_frame_header());
  return is_sound ? nullptr : "is damaged";
}

bool Plan::apply_fixups() {
  if (!holds(header().fixups)) return false;
  for (const plan::Fixup fixup : all(header().fixups)) {
    const bool is_distance = fixup.kind == plan::Fixup::kDistanceToModule;
    if (fixup.kind > plan::Fixup::kInPlan || !holds(fixup.offset, is_distance ? 4 : 8))
      return false;
    char* field = &bytes_[fixup.offset];
    if (is_distance) {
      add_to<uint32_t>(field, bias_ - address_at(0));
    } else {
      add_to<uint64_t>(field, fixup.kind == plan::Fixup::kInModule ? bias_ : address_at(0));
    }
  }
  return true;
}

bool Plan::find_eh_frame_header() {
  const auto elf = load<Elf64_Ehdr>(bytes_.data());
  if (!holds(elf.e_phoff, elf.e_phnum * sizeof(Elf64_Phdr))) return false;
  for (size_t i = 0; i < elf.e_phnum; i++) {
    const auto segment = load<Elf64_Phdr>(&bytes_[elf.e_phoff + i * sizeof(Elf64_Phdr)]);
    if (segment.p_type != PT_GNU_EH_FRAME) continue;
    eh_frame_header_ = segment.p_offset;
    return segment.p_filesz != 0 && holds(segment.p_offset, segment.p_filesz);
  }
  return false;
}

bool Plan::has_sound_tables() const {
  const plan::Header& top = header();
  if (!holds(top.build_id) || !holds(top.refusal) || !holds(top.units) || !holds(top.windows) ||
      !holds(top.sleds) || !holds(top.moves) || !holds(top.implementations) ||
      !holds(top.symbols) || !holds(top.symbol_names) || !holds(top.hops) ||
      !holds(top.trampolines_end, 0)) {
    return false;
  }
  const auto is_sound_window = [&](const plan::Window& window) {
    return window.bytes != 0 && window.role <= plan::Window::kHopOfSite &&
           holds(window.contents, 2 * window.bytes) &&
           (window.link == plan::Window::kNoLink || window.link + sizeof(int32_t) <= window.bytes);
  };
  const auto is_sound_move = [&](const plan::Move& move) {
    return move.unit < top.units.count && move.offset < top.trampolines_end &&
           move.when <= plan::Move::kComingOut;
  };
  return std::ranges::all_of(all(top.windows), is_sound_window) &&
         std::ranges::all_of(moves(), is_sound_move) &&
         std::ranges::is_sorted(moves(), {}, &plan::Move::address) &&
         std::ranges::is_sorted(all(top.implementations), {}, &plan::Implementation::resolver) &&
         (top.symbols.count == 0 || text(top.symbol_names).ends_with('\0'));
}

bool Plan::has_sound_units() const {
  if (!sleds().empty() && (units().empty() || units().front().first_sled != 0)) return false;
  const plan::Unit* last = nullptr;
  for (const plan::Unit& unit : units()) {
    if (unit.first_window > header().windows.count || unit.first_sled > header().sleds.count ||
        unit.trampolines > header().trampolines_end) {
      return false;
    }
    if (last != nullptr &&
        (unit.address <= last->address || unit.trampolines < last->trampolines ||
         unit.first_window < last->first_window || unit.first_sled < last->first_sled)) {
      return false;
    }
    last = &unit;
  }
  return std::ranges::all_of(units(), [&](const plan::Unit& unit) {
    const std::span<const plan::Sled> own = sleds_of(unit);
    return ((unit.flags & plan::Unit::kHasEntry) == 0 || !own.empty()) &&
           std::ranges::all_of(own, [&](const plan::Sled& sled) { return is_sound(unit, sled); });
  });
}

[[gnu::always_inline]] inline bool Plan::is_sound(const plan::Unit& unit,
                                                  const plan::Sled& sled) const {
  const bool has_entry = (unit.flags & plan::Unit::kHasEntry) != 0;
  const bool is_entry = has_entry && &sled == sleds_of(unit).data();
  const SledKind least = has_entry ? SledKind::kEntry : SledKind::kBeforeSystemCall;
  const std::string_view code = tail(head(bytes(), header().trampolines_end), sled.offset);
  return is_entry == (sled.kind == SledKind::kEntry) && sled.kind >= least &&
         sled.kind <= SledKind::kAfterSystemCall && code.size() >= kSledBytes &&
         holds_bytes(code.data(), bytes_of(whole_sled(0)));
}

bool Plan::fits(const Image& image) const {
  std::string_view code;  // Most lie in the segment of the one before.
  const auto is_code = [&](const auto& range) {
    const uintptr_t address = bias_ + range.address;
    if (address - address_of(code.data()) >= code.size()) code = image.code_from(address);
    return !code.empty() && range.bytes <= address_of(code.end()) - address;
  };
  return (!refusal().empty() || text(header().build_id) == image.build_id()) &&
         std::ranges::all_of(units(), is_code) &&
         std::ranges::all_of(all(header().windows), is_code);
}

const plan::Window* Plan::own_window_of(const plan::Unit& unit, const plan::Sled& sled) const {
  const std::span<const plan::Window> windows = windows_of(unit);
  const auto found =
      std::ranges::lower_bound(windows, sled.return_address, {}, &plan::Window::address);
  const bool is_own = found != windows.end() && found->address == sled.return_address &&
                      found->role != plan::Window::kOfUnit;
  return is_own ? &*found : nullptr;
}

std::span<const plan::Implementation> Plan::implementations_of(uint64_t resolver) const {
  const std::span<const plan::Implementation> list = all(header().implementations);
  return {std::ranges::lower_bound(list, resolver, {}, &plan::Implementation::resolver),
          std::ranges::upper_bound(list, resolver, {}, &plan::Implementation::resolver)};
}

const void* Plan::eh_frame_header_of_hop(uintptr_t address) const {
  const uintptr_t index = address_at(header().hops.offset) - plan::kHopIndexHeaderBytes;
  const bool is_hop = std::ranges::binary_search(
      all(header().hops), static_cast<intptr_t>(address - index), {}, &plan::Hop::place);
  return is_hop ? reinterpret_cast<const void*>(index) : nullptr;
}

SymbolTable Plan::symbols() const {
  const plan::Records<Elf64_Sym> entries = header().symbols;
  return {{bytes_.data() + entries.offset, entries.count * sizeof(Elf64_Sym)},
          text(header().symbol_names)};
}

}  // namespace ftrace::plans
