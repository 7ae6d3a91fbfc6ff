// The bracket expressions of a regular expression, as sorted tables. musl's matcher takes time that
// is quadratic in the members of one, and lacks [.c.] and [=c=]. So each bracket is given to it as
// a single character class.
#pragma once

#include <stddef.h>
#include <wchar.h>

namespace libc {

// A set is a header, and then its ranges in order.
union SetCell {
  struct {
    unsigned short classes;  // a bit for each, as wctype gives them
    bool is_inverted;
    unsigned count;
  } header;
  struct {
    wchar_t first;
    wchar_t last;
  } range;
};

inline const SetCell* set_after(const SetCell* set) { return set + 1 + set->header.count; }

// The class that stands for the next set.
constexpr char kSetClass[] = "_";
// respell_for_musl makes a pattern at most this many times as long.
constexpr size_t kGrowthOfBrackets = 4;

// Copies `pattern` to `to` with that class in place of each bracket's members, which go to `sets`,
// and with GNU's spellings in musl's. `sets` needs a cell for each byte of the pattern.
// `flags` are regcomp's. With REG_ICASE the sets are for text in upper case.
// Returns 0 or one of regcomp's errors.
int respell_for_musl(const char* pattern, int flags, char* to, SetCell* sets);

bool set_has(const SetCell* set, wchar_t c);

}  // namespace libc
