// The calls that --ftrace-budget has kept out of a trace, as far as they concern a selection.
#pragma once

#include <map>

#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

using LeftOuts = std::map<NameId, recording::LeftOut>;

// A process has one estimate for all of a function's calls. A window or a ring gets the part of it
// that falls to its time. If calls are chosen in any other way, the figures are unknown.
LeftOuts left_out_of(const Selection& selection);

// "about 8100000 calls, 310ms", or nothing if that is unknown.
std::string left_out_text(const recording::LeftOut& left_out);

}  // namespace ftrace::reader
