// How the readers speak of waits.
#pragma once

#include <cstdint>
#include <string>

#include "tool/reader/trace/waits.h"

namespace ftrace::reader {

// "blocked 98.0ms, preempted 7.00ms, cpu 40.0us, 2048 faults", for a duration with these waits in
// it. It is empty unless they explain a tenth of the duration.
std::string waits_text(const Waits& waits, uint64_t duration_ns);

// The same as a sentence, the largest part first: "it was blocked for 98.0ms (93%), and ...".
std::string waits_sentence(const Waits& waits, uint64_t duration_ns);

// "2.11ms (98%)".
std::string share_text(uint64_t part_ns, uint64_t whole_ns);

}  // namespace ftrace::reader
