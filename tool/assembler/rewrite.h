// Turns the hooks in GCC's assembly output into sleds, and lists them in the table of
// ftrace/abi/sled_table.h. All other text is copied as it is.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ftrace::assembler {

// Returns nullopt if there is nothing to change: in assembly that GCC did not write, that has no
// hooks, or that has been through here before.
std::optional<std::string> add_sleds(std::string_view assembly);

// clang's assembly has XRay's sleds already, so this adds only the landings and the return sites.
std::string add_return_sites(std::string_view assembly);

}  // namespace ftrace::assembler
