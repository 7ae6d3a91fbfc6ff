// Decides which pieces of code are one function of the source. Overloads, template instances and
// statics that share a name are not; a function's clones, and its copies in many objects, are.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tool/reader/program/function.h"

namespace ftrace::reader {

// Fills in the symbols of `code`, which has its name, binary and address.
void find_symbols(Function& code);

// `namesakes` have one short name. For each, returns the index of the one that stands for its
// function. Code whose symbol is not known is the same only as code at the same address.
std::vector<size_t> group_namesakes(std::span<const Function> namesakes);

// Names each invoker of the standard library for the lambda that was inlined into it, if one was.
void name_inlined_lambdas(Functions& functions);

}  // namespace ftrace::reader
