// What a stretch of machine code does with the registers and the stack that it is given. DWARF does
// not say whether an optimiser has dropped an argument or a result, but the code that reads one
// does.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "tool/planner/elf_module.h"
#include "tool/values/place.h"

namespace ftrace::values {

// Places on the stack count from where the stack pointer is at the start.
struct RegisterUse {
  // A place to which the first instructions copy a register's first value.
  struct Home {
    uint8_t name;
    uint64_t size;
  };

  struct Access {
    int64_t offset;
    uint64_t size;

    bool holds(int64_t place) const { return static_cast<uint64_t>(place) - offset < size; }
  };

  // What it calls, or jumps to outside. The address is 0 for code that is unknown or not followed.
  struct Callee {
    uint64_t address;
    Registers unchanged;
    uint64_t return_address = 0;
    // By the register's bit: the place on the stack that it points to.
    std::map<Registers, int64_t> pointers = {};
    std::vector<Access> stores = {};  // To the stack, since the call or the branch before.
    Registers moved =
        0;  // Their first values have been copied into the registers of its arguments.
  };

  Registers read = 0;      // Some path reads these before it writes them.
  Registers spread = 0;    // Some path may use these as more than the base of an address.
  Registers returned = 0;  // Some path takes these unchanged to a `ret`.
  Registers written = 0;   // With another value, and here, not in a function that it calls.
  std::set<int64_t> stack_reads = {};
  std::multimap<Registers, Access> loads = {};  // By the register whose first value is the base.
  std::vector<Access> stores = {};              // To the stack.
  std::set<int64_t> stored_pointers = {};       // The places whose addresses it puts into memory.
  std::map<int64_t, Home> homes = {};
  bool moves_stack_pointer = false;
  std::vector<Callee> callees = {};  // In the order in which they are first reached.
};

enum class Reach {
  kNear,           // A few thousand instructions at most, and no jump through a register.
  kWholeFunction,  // Such a jump is taken to lead to all the code that nothing else does.
};

// Follows the code from `start`, within `extent`.
RegisterUse register_use(const planner::ElfModule& module, uint64_t start, value_plan::Range extent,
                         Reach reach);

}  // namespace ftrace::values
