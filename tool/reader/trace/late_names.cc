#include "tool/reader/trace/late_names.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "tool/reader/program/function.h"

namespace ftrace::reader {

bool is_place_name(std::string_view name, uint64_t address) {
  constexpr std::string_view kJoint = "+0x";
  const size_t joint = name.rfind(kJoint);
  if (joint == std::string_view::npos) return false;
  uint64_t named = 0;
  const auto [end, error] =
      std::from_chars(name.begin() + joint + kJoint.size(), name.end(), named, 16);
  return error == std::errc() && end == name.end() && named == address;
}

const std::string& LateNames::OfModule::at(uint64_t address) {
  const auto [name, is_new] = names_.try_emplace(address);
  if (!is_new) return name->second;
  const std::span<const ElfFunction> symbols = binary_->symbols_at(address);
  if (symbols.empty() || symbols.front().address != address) return name->second;
  // Of several aliases, the public one.
  const auto obscurity = [](const ElfFunction& each) {
    return std::tuple(each.symbol.starts_with("__"), each.unit != 0, !each.is_strong, each.symbol);
  };
  return name->second = short_name_of(std::ranges::min(symbols, {}, obscurity).symbol);
}

LateNames::OfModule& LateNames::of(const Module& module) {
  OfModule& names = modules_[module];
  if (names.binary_ == nullptr) {
    names.binary_ = Binary::open(module, recorded_ns_, Binary::Search::kServersToo);
  }
  return names;
}

}  // namespace ftrace::reader
