// Reads the sled table of a linked program, without the runtime's help.
#pragma once

#include <map>
#include <string>

namespace ftrace::test {

// For each function in the table, a letter for each of its records: Entry, Return, Tail, Brief or
// Landing. Return sites have none. Throws unless each entry is at the start of a function that has
// no other, and each sled is the NOP and lies in its function or that function's .cold part.
std::map<std::string, std::string> linked_sleds(const std::string& program);

}  // namespace ftrace::test
