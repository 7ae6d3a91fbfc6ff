// A plan in memory. Nothing in it is used until all of it has been checked.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/abi/plan.h"
#include "ftrace/base/bytes.h"
#include "ftrace/plans/few_bytes.h"
#include "ftrace/program/elf_file.h"
#include "ftrace/program/image.h"

namespace ftrace::plans {

class Plan {
 public:
  // Checks `bytes`, and applies the fixups for a module that was loaded with this bias. Returns
  // null, or what completes "the plan ...". The bytes must start on a multiple of 8.
  const char* open(std::span<char> bytes, uintptr_t bias);

  // The rest may be used once that has succeeded.

  // Whether it is of this build, and all that it names there is code.
  bool fits(const Image& image) const;

  const plan::Header& header() const {
    return *reinterpret_cast<const plan::Header*>(bytes_.data() + plan::kHeaderOffset);
  }
  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }
  uintptr_t address_at(uint32_t offset) const { return address_of(bytes_.data()) + offset; }
  uint32_t eh_frame_header() const { return eh_frame_header_; }
  // Null unless one of the plan's hops lies at this place in the module.
  const void* eh_frame_header_of_hop(uintptr_t address) const;

  std::string_view refusal() const { return text(header().refusal); }
  std::span<const plan::Unit> units() const { return all(header().units); }
  std::span<const plan::Window> windows_of(const plan::Unit& unit) const {
    return share_of(unit, header().windows, &plan::Unit::first_window);
  }
  std::span<const plan::Sled> sleds_of(const plan::Unit& unit) const {
    return share_of(unit, header().sleds, &plan::Unit::first_sled);
  }
  // The window that serves only this return site or landing, or null.
  const plan::Window* own_window_of(const plan::Unit& unit, const plan::Sled& sled) const;
  std::span<const plan::Sled> sleds() const { return all(header().sleds); }
  std::span<const plan::Move> moves() const { return all(header().moves); }
  std::span<const plan::Implementation> implementations_of(uint64_t resolver) const;
  SymbolTable symbols() const;

  std::string_view old_bytes(const plan::Window& window) const {
    return {bytes_.data() + window.contents, window.bytes};
  }
  // Writes them to `room`, and returns that.
  std::string_view new_bytes(const plan::Window& window, std::span<char, UINT8_MAX> room) const {
    put_new_bytes(window, room.data());
    return {room.data(), window.bytes};
  }
  void put_new_bytes(const plan::Window& window, char* place) const {
    const char* linked = bytes_.data() + window.contents + window.bytes;
    put_bytes(place, {linked, window.bytes});
    if (window.link == plan::Window::kNoLink) return;
    const uintptr_t distance = load<uint32_t>(linked + window.link) + address_at(0) - bias_;
    store(place + window.link, static_cast<uint32_t>(distance));
  }

 private:
  template <typename Record>
  std::span<const Record> all(plan::Records<Record> records) const {
    return {reinterpret_cast<const Record*>(bytes_.data() + records.offset), records.count};
  }
  std::string_view text(plan::Records<char> records) const {
    return {bytes_.data() + records.offset, records.count};
  }
  template <typename Record>
  std::span<const Record> share_of(const plan::Unit& unit, plan::Records<Record> records,
                                   uint32_t plan::Unit::*first) const {
    const uint32_t end = &unit != &units().back() ? (&unit)[1].*first : records.count;
    return all(records).subspan(unit.*first, end - unit.*first);
  }

  bool holds(uint64_t offset, uint64_t size) const {
    return offset <= bytes_.size() && size <= bytes_.size() - offset;
  }
  template <typename Record>
  bool holds(plan::Records<Record> records) const {
    return records.offset % alignof(Record) == 0 &&
           holds(records.offset, records.count * sizeof(Record));
  }
  bool apply_fixups();
  bool find_eh_frame_header();
  bool has_sound_tables() const;
  bool has_sound_units() const;
  bool is_sound(const plan::Unit& unit, const plan::Sled& sled) const;

  std::span<char> bytes_;
  uintptr_t bias_ = 0;
  uint32_t eh_frame_header_ = 0;
};

}  // namespace ftrace::plans
