// Runs the steps of a value plan (abi/value_plan.h) at a sled, and so makes a call's data.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/abi/value_plan.h"
#include "ftrace/arch/code.h"
#include "ftrace/arch/register_puts.h"
#include "ftrace/format/values.h"
#include "ftrace/values/program_memory.h"

namespace ftrace::values {

using value_plan::Step;

// What one trace wants of one function. A pointer is null if there are no such steps.
struct FunctionValues {
  const Step* entry;
  const Step* exit;
  const Step* condition;
  const char* plan;
  std::string_view description;
  arch::RegisterPuts entry_puts = {};
  arch::RegisterPuts exit_puts = {};
};

class Capture {
 public:
  // The data take at most kMaxValuesBytes, but whole words are written past their end.
  static constexpr size_t kRoom = kMaxValuesBytes + 24;

  Capture(ProgramMemory& memory, ProgramMemory::Reader& reader, const arch::Registers& registers,
          const FunctionValues& values, const Function& function)
      : memory_(memory),
        registers_(registers),
        reader_(reader),
        plan_(values.plan),
        function_(function) {}

  // Writes the data at `start`, and returns their end.
  char* run(const Step* step, char* start);
  // Whether the steps that were run were conditions, and those hold.
  bool has_passed() const { return has_passed_; }

 private:
  char* put_string(char* out, size_t room, uintptr_t address, uint64_t most, value_plan::Op op);
  char* put_caller(char* out, size_t room);

  ProgramMemory& memory_;
  const arch::Registers& registers_;
  ProgramMemory::Reader& reader_;
  const char* plan_;
  const Function& function_;
  bool has_passed_ = false;
};

template <typename Record>
std::span<const Record> all(const value_plan::Header& plan, value_plan::Records<Record> records) {
  return {reinterpret_cast<const Record*>(address_of(&plan) + records.offset), records.count};
}

}  // namespace ftrace::values
