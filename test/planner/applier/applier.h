// A library to preload, which applies plans with no runtime. Each sled counts its runs, and does
// all the harm that a sled may: it changes the flags and overwrites the red zone.
//
// A module's plan is $PLANS/NAME.plan. At exit, $PLANS/NAME.counts gets a line for each sled that
// ran: its unit's address, its kind, its system call and its count. With $PLANS_UNWIND set, libgcc
// is told of the plans' unwind tables. $PLANS_WINDOWS may be `units` or `sites`, and then only the
// windows of that role go in.
#pragma once

#include <cstdint>
#include <span>

#include "ftrace/abi/plan.h"

namespace ftrace::test {

struct Applied {
  char counts_path[512];
  char* plan;  // The code that counts lies between its end and `counts`.
  uint64_t* counts;
  uintptr_t bias;
};

extern Applied applied[16];
extern size_t applied_count;

// Ends the program unless it holds.
void require(bool holds, const char* what);
// Each sled's counter jumps here, to change the flags and overwrite the red zone.
void do_harm();
void set_windows(const Applied& module, bool are_in);

inline const plan::Header& header_of(const char* plan) {
  return *reinterpret_cast<const plan::Header*>(plan + plan::kHeaderOffset);
}

template <typename Record>
std::span<const Record> list(const char* plan, plan::Records<Record> records) {
  return {reinterpret_cast<const Record*>(plan + records.offset), records.count};
}

}  // namespace ftrace::test
