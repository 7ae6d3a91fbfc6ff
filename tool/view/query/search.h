// Steps through the calls and markers whose names or values match some text.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "tool/view/index/index.h"
#include "tool/view/query/scope.h"

namespace ftrace::view {

// Matches are in this order. A place need not have a match, so that a search can start anywhere.
struct Place {
  uint64_t time_ns = 0;
  uint32_t thread = 0;
  uint32_t row = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the implied comparison with 0.
  auto operator<=>(const Place&) const = default;
};

// Whether the query is part of the text, in either case of ASCII letters. A * in the query stands
// for any characters. page/match.ts has the same rule.
bool text_matches(std::string_view query, std::string_view text);

// Returns the first match at `start` or after it; going backwards, the last one before it.
// It begins within the scope.
std::optional<Place> search(const Index& index, std::string_view query, const Place& start,
                            bool backwards, const Scope& scope = {},
                            const Cancellation& cancellation = {});

}  // namespace ftrace::view
