// The kernel's auxiliary vector, which the start-up code saves for the rest of the libc.
#pragma once

namespace libc {

// Pairs of a type and a value, up to AT_NULL.
extern const unsigned long* auxiliary_vector;

// Returns 0 if the vector has no entry of this type.
unsigned long auxiliary_value(unsigned long type);

}  // namespace libc
