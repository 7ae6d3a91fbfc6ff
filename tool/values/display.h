// Turns an object into the steps that copy it and the description that prints it.
#pragma once

#include <optional>
#include <string>

#include "ftrace/format/call_values.h"
#include "tool/values/object.h"

namespace ftrace::values {

// Limits on what is shown of one value. Past these, "..." stands for the rest.
inline constexpr size_t kMaxFieldsShown = 16;
inline constexpr size_t kMaxElementsShown = 8;
inline constexpr int kMaxDepthShown = 3;
// A reference to a larger struct is shown as its address.
inline constexpr uint64_t kMaxReferredBytes = 64;

struct Display {
  Steps steps;
  std::string description;
  size_t puts = 0;

  void add_piece(PieceKind kind, std::string_view bytes = {});
  void add_datum(PieceKind kind, const Steps& more, std::string_view entries = {});
};

// Adds the object, in at least one and at most `most_puts` puts, or in none if it is an empty
// struct. The format must have passed check_format().
void show(const Object& object, Format format, size_t most_puts, Display& display);

// The steps that put the object as a string, if it is one or has the format of one.
std::optional<Steps> string_steps(const Object& object, Format format);

// Throws a Misfit, which calls the object `name`, if it cannot have that format.
void check_format(const Object& object, Format format, std::string_view name);

}  // namespace ftrace::values
