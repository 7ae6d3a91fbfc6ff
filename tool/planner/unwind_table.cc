#include "tool/planner/unwind_table.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

namespace ftrace::planner {
namespace {

constexpr uint8_t kRax = 0;
constexpr uint8_t kRdx = 1;
constexpr uint8_t kRcx = 2;
constexpr uint8_t kRsp = 7;
constexpr uint8_t kRip = 16;
constexpr uint8_t kEncoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
constexpr uint32_t kRedZoneBytes = 128;
// libgcc tells frames apart by their CFAs. This keeps a trampoline's from being that of the frame
// below it or above it, where an exception may be due to land.
constexpr uint8_t kCfaBias = 4;
constexpr uint32_t kStartField = 8;  // of an FDE

void add(std::string& to, std::initializer_list<uint8_t> bytes) {
  to.append(bytes.begin(), bytes.end());
}

void add_word(std::string& to, uint32_t word) { to += bytes_of(word); }

}  // namespace

UnwindTable::UnwindTable() {
  add_word(bytes_, 0);
  add_word(bytes_, 0);
  constexpr uint8_t kMinusFour = 0x7c;
  add(bytes_, {1, 'z', 'R', 'S', 0, 1, kMinusFour, kRip, 1, kEncoding});
  add(bytes_, {DW_CFA_def_cfa, kRsp, kCfaBias});
  add(bytes_, {DW_CFA_val_expression, kRsp, 2, DW_OP_lit0 + kCfaBias, DW_OP_minus});
  end_entry(0);
}

void UnwindTable::end_entry(size_t start) {
  bytes_.resize(round_up(bytes_.size(), 4), DW_CFA_nop);
  store(&bytes_[start], static_cast<uint32_t>(bytes_.size() - start - sizeof(uint32_t)));
}

UnwindTable::Fde UnwindTable::begin_fde(uint32_t start) {
  const auto at = static_cast<uint32_t>(bytes_.size());
  for (const uint32_t word : {0U, at + 4, 0U, 0U}) add_word(bytes_, word);
  add(bytes_, {0});
  return {at, start};
}

void UnwindTable::end_fde(Fde fde, uint32_t bytes) {
  store(&bytes_[fde.at + kStartField + 4], bytes);
  end_entry(fde.at);
}

// The caller's program counter lies this far from ours. Returns the field.
uint32_t UnwindTable::add_distance(uint32_t distance) {
  add(bytes_, {DW_CFA_val_expression, kRip, 8, DW_OP_breg0 + kRip, 0, DW_OP_const4s});
  const auto field = static_cast<uint32_t>(bytes_.size());
  add_word(bytes_, distance);
  add(bytes_, {DW_OP_plus});
  return field;
}

void UnwindTable::add_hop(Address hop, Address original) {
  hops_.push_back(begin_fde(hop));
  add_distance(original - hop);
  end_fde(hops_.back(), 1);
}

void UnwindTable::begin_unit(uint32_t offset) {
  fdes_.push_back(begin_fde(offset));
  row_offset_ = offset;
  has_row_ = false;
  state_ = {};
}

void UnwindTable::add_row(uint32_t offset, uint32_t counter, State state) {
  const uint32_t distance = state.original - counter;
  const bool has_new_distance = !std::exchange(has_row_, true) || distance != distance_;
  if (!has_new_distance && state.pushed == state_.pushed &&
      state.has_saved_registers == state_.has_saved_registers) {
    return;
  }
  const uint32_t advance = offset - std::exchange(row_offset_, offset);
  if (advance > 0x3f) {
    add(bytes_, {DW_CFA_advance_loc4});
    add_word(bytes_, advance);
  } else if (advance != 0) {
    add(bytes_, {static_cast<uint8_t>(DW_CFA_advance_loc | advance)});
  }
  if (has_new_distance) distances_.push_back(add_distance(distance));
  if (state.pushed != state_.pushed) {
    const uint32_t cfa = state.pushed + kCfaBias;
    add(bytes_,
        {DW_CFA_def_cfa_offset, static_cast<uint8_t>(cfa | 0x80), static_cast<uint8_t>(cfa >> 7)});
  }
  if (state.has_saved_registers != state_.has_saved_registers) {
    uint8_t place = (kCfaBias + kRedZoneBytes) / 4;
    for (const uint8_t column : {kRax, kRcx, kRdx}) {
      if (state.has_saved_registers) {
        add(bytes_, {static_cast<uint8_t>(DW_CFA_offset | column), place += 2});
      } else {
        add(bytes_, {DW_CFA_same_value, column});
      }
    }
  }
  distance_ = distance;
  state_ = state;
}

void UnwindTable::end_unit(uint32_t offset) { end_fde(fdes_.back(), offset - fdes_.back().start); }

std::string UnwindTable::frames(uint32_t offset, std::vector<plan::Fixup>& fixups) const {
  std::string table = bytes_;
  add_word(table, 0);
  const auto link = [&](Fde fde) {
    store(&table[fde.at + kStartField], fde.start - (offset + fde.at + kStartField));
  };
  std::ranges::for_each(fdes_, link);
  for (const Fde hop : hops_) {
    link(hop);
    fixups.push_back({offset + hop.at + kStartField, plan::Fixup::kDistanceToModule});
  }
  for (const uint32_t at : distances_)
    fixups.push_back({offset + at, plan::Fixup::kDistanceToModule});
  return table;
}

std::string UnwindTable::index(uint32_t offset, uint32_t frames_offset) const {
  return index_of(fdes_, offset, frames_offset);
}

std::string UnwindTable::index_of_hops(uint32_t offset, uint32_t frames_offset,
                                       std::vector<plan::Fixup>& fixups) {
  std::ranges::sort(hops_, {}, &Fde::start);
  for (uint32_t i = 0; i < hops_.size(); i++) {
    const uint32_t entry = offset + plan::kHopIndexHeaderBytes + i * uint32_t{sizeof(plan::Hop)};
    fixups.push_back({entry, plan::Fixup::kDistanceToModule});
  }
  return index_of(hops_, offset, frames_offset);
}

std::string UnwindTable::index_of(std::span<const Fde> fdes, uint32_t offset,
                                  uint32_t frames_offset) {
  std::string table;
  add(table, {1, kEncoding, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4});
  add_word(table, frames_offset - (offset + 4));
  add_word(table, fdes.size());
  for (const Fde fde : fdes) {
    add_word(table, fde.start - offset);
    add_word(table, frames_offset + fde.at - offset);
  }
  return table;
}

}  // namespace ftrace::planner
