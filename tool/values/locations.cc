#include "tool/values/locations.h"

#include <algorithm>
#include <span>

#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

using Source = Piece::Source;
using Steps = std::span<Dwarf_Op>;

// From DWARF's number, for a register that can carry an argument.
std::optional<uint8_t> register_of(uint64_t number) {
  constexpr std::pair<uint64_t, uint8_t> kGeneral[] = {{1, value_plan::kRdx}, {2, value_plan::kRcx},
                                                       {4, value_plan::kRsi}, {5, value_plan::kRdi},
                                                       {8, value_plan::kR8},  {9, value_plan::kR9}};
  constexpr uint64_t kFirstVector = 17;
  for (const auto& [known, name] : kGeneral) {
    if (number == known) return name;
  }
  if (number - kFirstVector < kVectorRegisters) return xmm(number - kFirstVector);
  return {};
}

// The register that is the value itself.
std::optional<uint8_t> holder(const Dwarf_Op& step) {
  if (step.atom >= DW_OP_reg0 && step.atom <= DW_OP_reg31)
    return register_of(step.atom - DW_OP_reg0);
  return step.atom == DW_OP_regx ? register_of(step.number) : std::nullopt;
}

// The register that an offset is added to.
std::optional<uint8_t> base(const Dwarf_Op& step) {
  const bool has_one = step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31;
  return has_one ? register_of(step.atom - DW_OP_breg0) : std::nullopt;
}

std::optional<uint64_t> constant_of(const Dwarf_Op& step) {
  if (step.atom >= DW_OP_lit0 && step.atom <= DW_OP_lit31) return step.atom - DW_OP_lit0;
  if (step.atom >= DW_OP_const1u && step.atom <= DW_OP_consts) return step.number;
  return {};
}

class Reader {
 public:
  Reader(const Parameter& parameter, const Entry& entry)
      : parameter_(parameter), entry_(entry), size_(parameter.type.size()) {}

  Location read() {
    Dwarf_Die die = *parameter_.die;
    if (dwarf_attr(&die, DW_AT_location, &attribute_) != nullptr) {
      read_location();
    } else if (dwarf_attr(&die, DW_AT_const_value, &attribute_) != nullptr) {
      Dwarf_Block block;
      Dwarf_Word number = 0;
      if (dwarf_formblock(&attribute_, &block) == 0) {
        add_constant(0, size_, block);
      } else if (dwarf_formudata(&attribute_, &number) == 0) {
        add_constant(0, size_, number);
      }
    }
    // The register has a double, whatever DWARF calls it.
    if (parameter_.is_promoted) location_.place = {};
    return std::move(location_);
  }

 private:
  bool is_gcc() const { return entry_.compiler.family == Compiler::Family::kGcc; }

  // Where code assigns to a parameter before its first instruction, GCC lists the value that was
  // passed in an empty range. So this reads the first range that begins at the entry.
  void read_location() {
    Dwarf_Addr base_address = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    for (ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute_, next, &base_address, &start,
                                                        &end, &steps, &count)) > 0;) {
      location_.exists |= count != 0;
      holds_throughout_ = start == 0 && end == UINT64_MAX;
      if (holds_throughout_ || start == entry_.address ||
          (start == entry_.after_sled && start != 0))
        return read_pieces({steps, count});
    }
  }

  void read_pieces(Steps steps) {
    uint64_t offset = 0;
    while (!steps.empty()) {
      const auto end = std::ranges::find_if(steps, [](const Dwarf_Op& step) {
        return step.atom == DW_OP_piece || step.atom == DW_OP_bit_piece;
      });
      const Steps part(steps.begin(), end);
      const bool is_whole = end == steps.end();
      for (const Dwarf_Op& step : part) {
        if (const auto name = at_entry(step)) location_.mentioned |= bit_of(*name);
      }
      if (!is_whole && (end->atom == DW_OP_bit_piece || end->number > size_ - offset)) return;
      if (!part.empty())
        read_piece(part, offset, is_whole ? size_ - offset : end->number, is_whole);
      if (is_whole) return;
      offset += end->number;
      steps = steps.subspan(part.size() + 1);
    }
  }

  // The register that this step names. A location for the whole function need not be true before
  // the prologue has run, so that counts only if nothing is ever put there.
  std::optional<uint8_t> at_entry(const Dwarf_Op& step) const {
    const std::optional<uint8_t> name = holder(step) ? holder(step) : base(step);
    const bool is_tracked = !is_gcc() && holder(step) && lists_its_calls(entry_.function);
    const bool is_filled_later =
        name && holds_throughout_ && !is_tracked && (entry_.use.written & bit_of(*name)) != 0;
    return is_filled_later ? std::nullopt : name;
  }

  // DW_OP_entry_value is not followed: in a copy, GCC may name the original function's register.
  void read_piece(Steps steps, uint64_t offset, uint64_t size, bool is_whole) {
    Dwarf_Op& first = steps.front();
    const bool is_alone = steps.size() == 1;
    const bool is_value = steps.size() == 2 && steps[1].atom == DW_OP_stack_value;
    const bool is_pointed_to = is_whole && parameter_.type.is_record();
    Dwarf_Block block;
    location_.is_in_register |= holder(first).has_value();
    if (const std::optional<uint8_t> name = at_entry(first)) {
      const bool is_plain_base = base(first) && first.number == 0;
      if (holder(first) && is_alone) add_register(offset, size, *name);
      const auto below = is_plain_base ? bytes_shifted_away(steps, size) : std::nullopt;
      if (below && (*below == 0 || *below == offset % 8))
        add_register(offset - *below, size + *below, *name);
      if (is_plain_base && is_alone && is_pointed_to)
        location_.place = {{{0, 8, Source::kRegister, *name}}, true};

    } else if (is_value && first.atom == DW_OP_GNU_parameter_ref) {
      add_dropped_argument(first, offset, size);
    } else if (is_value) {
      add_value(first, offset, size);
    } else if (is_alone && first.atom == DW_OP_implicit_value) {
      if (dwarf_getlocation_implicit_value(&attribute_, &first, &block) == 0)
        add_constant(offset, size, block);
    } else if (first.atom == DW_OP_fbreg || first.atom == DW_OP_breg6 ||
               first.atom == DW_OP_breg7) {
      location_.is_in_frame = holds_throughout_;
      if (is_alone) add_stack(first, offset, size);
      if (steps.size() == 2 && steps[1].atom == DW_OP_deref && is_pointed_to) {
        add_stack(first, 0, 8);
        location_.place.is_indirect = true;
      }
    }
  }

  // clang spells out how a register is cut down to a field or a bool. This is how many of its low
  // bytes are shifted away, and nothing if the steps do anything else.
  std::optional<uint64_t> bytes_shifted_away(Steps steps, uint64_t size) {
    if (steps.back().atom != DW_OP_stack_value) return {};
    // A bool is one bit.
    if (parameter_.type.is(Type::Kind::kBool)) size = 0;
    const uint64_t needed = size == 0 ? 1 : extended(UINT64_MAX, size * 8, false);
    uint64_t shift = 0;
    for (size_t i = 1; i + 1 < steps.size(); i++) {
      Dwarf_Die type;
      if (const std::optional<uint64_t> number = constant_of(steps[i])) {
        const uint8_t operation = steps[++i].atom;
        const bool is_shift = operation == DW_OP_shr && i == 2 && *number % 8 == 0;
        if (is_shift) shift = *number / 8;
        if (!is_shift && (operation != DW_OP_and || (~*number & needed) != 0)) return {};
      } else if (steps[i].atom != DW_OP_convert ||
                 dwarf_getlocation_die(&attribute_, &steps[i], &type) != 0 ||
                 !name_of(type).starts_with("DW_ATE_") ||
                 number_of(type, DW_AT_byte_size).value_or(0) < size) {
        return {};
      }
    }
    return shift;
  }

  // An address in the module is known from the return address, which is in the module too.
  void add_value(Dwarf_Op& step, uint64_t offset, uint64_t size) {
    Dwarf_Attribute inner;
    Dwarf_Block block;
    if (const std::optional<uint64_t> number = constant_of(step)) {
      add_constant(offset, size, *number);
    } else if (step.atom == DW_OP_addr && are_constants_passed() && size == 8 && step.number != 0) {
      location_.depends_on_call = true;
      const uint64_t distance =
          entry_.call != nullptr ? step.number - entry_.call->return_address : UINT32_MAX;
      if (static_cast<int64_t>(distance) == static_cast<int32_t>(distance))
        location_.place.pieces.push_back({offset, size, Source::kCodeAddress, distance});
    } else if ((step.atom == DW_OP_const_type || step.atom == DW_OP_GNU_const_type) &&
               dwarf_getlocation_attr(&attribute_, &step, &inner) == 0 &&
               dwarf_formblock(&inner, &block) == 0) {
      add_constant(offset, size, block);
    }
  }

  // GCC says at each call what the argument would have been.
  void add_dropped_argument(const Dwarf_Op& step, uint64_t offset, uint64_t size) {
    location_.depends_on_call = true;
    Dwarf_Die wanted;
    if (entry_.call == nullptr || !entry_.call->die ||
        dwarf_getlocation_die(&attribute_, &step, &wanted) != 0)
      return;
    // After `a = b`, it is the other parameter's.
    if (origin_of(wanted).value_or(wanted).addr !=
        origin_of(*parameter_.die).value_or(Dwarf_Die()).addr)
      return;
    for (Dwarf_Die argument : children_of(*entry_.call->die)) {
      const bool is_standard = tag_of(argument) == DW_TAG_call_site_parameter;
      const auto which =
          entry_of(argument, is_standard ? DW_AT_call_parameter : DW_AT_abstract_origin);
      if (!which || which->addr != wanted.addr) continue;
      const Dwarf_Attribute own = attribute_;
      Dwarf_Op* steps = nullptr;
      size_t count = 0;
      const unsigned name = is_standard ? DW_AT_call_value : DW_AT_GNU_call_site_value;
      if (dwarf_getlocation(dwarf_attr(&argument, name, &attribute_), &steps, &count) == 0 &&
          count == 1)
        add_value(*steps, offset, size);
      attribute_ = own;
    }
  }

  void add_register(uint64_t offset, uint64_t size, uint8_t name) {
    if (size > (is_xmm(name) ? 16 : 8)) return;
    location_.place.pieces.push_back(
        {offset, std::min<uint64_t>(size, 8), Source::kRegister, name});
    if (size > 8)
      location_.place.pieces.push_back({offset + 8, size - 8, Source::kRegister, name + 1u});
  }

  // clang gives the value that the parameter has after any first assignments, such as `n--`, and
  // nothing tells that from the value that was passed. So does GCC with LTO.
  bool are_constants_passed() const {
    return is_gcc() && (!entry_.compiler.is_link_time || location_.depends_on_call);
  }

  void add_constant(uint64_t offset, uint64_t size, uint64_t number) {
    if (are_constants_passed() && size <= 8)
      location_.place.pieces.push_back({offset, size, Source::kConstant, number});
  }

  void add_constant(uint64_t offset, uint64_t size, const Dwarf_Block& block) {
    constexpr uint64_t kMostBytes = 64;
    size = std::min({size, block.length, kMostBytes});
    for (uint64_t at = 0; at < size; at += 8) {
      const uint64_t bytes = std::min<uint64_t>(size - at, 8);
      uint64_t number = 0;
      std::copy_n(block.data + at, bytes, reinterpret_cast<unsigned char*>(&number));
      add_constant(offset + at, bytes, number);
    }
  }

  // From the return address. A frame pointer lies just below that. clang's offsets from %rsp are
  // those after the prologue, even in a range that begins at the entry.
  std::optional<int64_t> stack_place(const Dwarf_Op& step) const {
    const uint8_t frame_base = step.atom == DW_OP_fbreg ? frame_base_of(entry_.function) : 0;
    if (frame_base == DW_OP_call_frame_cfa) return step.number + 8;
    if (frame_base == DW_OP_reg6) return step.number - 8;
    if (step.atom != DW_OP_breg7 && frame_base != DW_OP_reg7) return {};
    if ((is_gcc() && !holds_throughout_) || !entry_.use.moves_stack_pointer) return step.number;
    return {};
  }

  void add_stack(const Dwarf_Op& step, uint64_t offset, uint64_t size) {
    const std::optional<int64_t> start = stack_place(step);
    if (!start) return;
    bool has_home = false;
    for (const auto& [place, home] : entry_.use.homes) {
      const uint64_t within = static_cast<uint64_t>(place) - *start;
      if (!holds_throughout_ || within >= size) continue;
      add_register(offset + within, std::min(home.size, size - within), home.name);
      has_home = true;
    }
    if (!has_home && *start >= 8)
      location_.place.pieces.push_back(
          {offset, size, Source::kStack, static_cast<uint64_t>(*start)});
  }

  const Parameter& parameter_;
  const Entry& entry_;
  const uint64_t size_;
  Dwarf_Attribute attribute_ = {};
  bool holds_throughout_ = false;
  Location location_;
};

}  // namespace

uint8_t frame_base_of(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  const bool has_one = dwarf_attr(&function, DW_AT_frame_base, &attribute) != nullptr &&
                       dwarf_getlocation(&attribute, &steps, &count) == 0 && count == 1;
  return has_one ? steps->atom : 0;
}

bool lists_its_calls(Dwarf_Die function) {
  return dwarf_hasattr(&function, DW_AT_call_all_calls) != 0 ||
         dwarf_hasattr(&function, DW_AT_GNU_all_call_sites) != 0;
}

Location location_of(const Parameter& parameter, const Entry& entry) {
  // GCC gives an empty struct the place of whatever comes next.
  if (parameter.type.is_empty()) return {.place = {}, .exists = true, .is_in_frame = true};
  return parameter.die ? Reader(parameter, entry).read() : Location();
}

}  // namespace ftrace::values
