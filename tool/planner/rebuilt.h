// A module that the drivers have linked may also hold code that they have not compiled. Its plan
// covers that code, and the system calls of the rest, and leaves the sleds and the runtime alone.
#pragma once

#include <optional>
#include <vector>

#include "ftrace/abi/services.h"
#include "tool/planner/units.h"

namespace ftrace::planner {

inline constexpr std::string_view kBranchMarkerCode = "\xf3\x0f\x1e\xfa";
inline constexpr char kXraySection[] = "xray_instr_map";

// Where the drivers' own code lies, if the module says.
std::optional<Range> runtime_code_of(const ElfModule& module);

// Calls `visit(address, record)` for each record of a section.
template <typename Record, typename Visit>
void for_each_record(const ElfModule& module, std::string_view name, Visit visit) {
  const Section* section = module.section(name);
  if (section == nullptr) return;
  uint64_t address = section->header.sh_addr;
  for (const Record& record : records_in<Record>(section->bytes)) {
    visit(address, record);
    address += sizeof record;
  }
}

// Whether the function here starts with the compiler's own entry sled.
bool starts_with_sled(const ElfModule& module, uint64_t function);

// After the leaders are marked: no sled moves, nor anything that the runtime reads beside one.
// Returns the pieces that have entry sleds or are the runtime's.
std::vector<bool> keep_sleds(Code& code, Range runtime);

// After the sites are found: those pieces' units keep only their system calls.
void leave_to_sleds(const Code& code, const std::vector<bool>& is_rebuilt,
                    std::vector<Unit>& units);

}  // namespace ftrace::planner
