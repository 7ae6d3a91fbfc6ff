// Names for the functions that were recorded with none, from a debug file that is there by now.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "tool/reader/program/binary.h"

namespace ftrace::reader {

// Whether the runtime has named the function by its place: "git+0x1a2b0".
bool is_place_name(std::string_view name, uint64_t address);

class LateNames {
 public:
  explicit LateNames(uint64_t recorded_ns) : recorded_ns_(recorded_ns) {}

  class OfModule {
   public:
    // The short name of the function that starts there. It is empty if there is still none.
    const std::string& at(uint64_t address);

   private:
    friend LateNames;

    std::shared_ptr<const Binary> binary_;
    // Each process that has loaded the module lists its functions again.
    std::unordered_map<uint64_t, std::string> names_;
  };

  OfModule& of(const Module& module);

 private:
  uint64_t recorded_ns_;
  std::map<Module, OfModule> modules_;
};

}  // namespace ftrace::reader
