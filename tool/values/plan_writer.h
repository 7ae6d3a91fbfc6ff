// Lays a value plan out as bytes.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tool/values/object.h"
#include "tool/values/sources.h"

namespace ftrace::values {

class PlanWriter {
 public:
  // These return the offset. Equal contents share one, and an empty list of steps gets 0.
  uint32_t keep(std::string_view bytes);
  uint32_t keep(const Steps& steps);

  void add_message(std::string_view line);
  // In the order of their addresses.
  void add_function(const value_plan::Function& function) { functions_.push_back(function); }

  std::string finish(std::span<const value_plan::Range> sources, std::span<const SourceLine> lines);

 private:
  uint32_t append(std::string_view bytes);
  template <typename Record>
  plan::Records<Record> append_all(std::span<const Record> records);

  std::string bytes_ = std::string(sizeof(value_plan::Header), '\0');
  std::map<std::string, uint32_t, std::less<>> kept_;
  std::string messages_;
  std::vector<value_plan::Function> functions_;
};

}  // namespace ftrace::values
