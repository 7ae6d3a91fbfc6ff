// Finds where a regular expression matches. For each character musl's matcher visits every state
// that it may be in, so a long pattern makes it slow. This remembers where each set of states went
// on each character, and takes one look-up a character from then on.
#pragma once

#include "libc/posix/musl_regex.h"

namespace libc {

class Dfa;

struct Search {
  const Nfa* nfa;
  bool folds_case;
  int conditions;  // the conditions on position that any transition has
  Dfa* idle;       // null while a call is using it, so that another thread makes its own
};

// Null if there is no memory.
Search* new_search(const Nfa& nfa, bool folds_case);
void delete_search(Search* search);

struct Match {
  regmatch_t place = {};
  int conditions_at_start = 0;
};

// kUnknown leaves the job to musl: memory is short, or so many starts fail late that it is faster
// to try them all at once.
enum class Answer { kNo, kYes, kUnknown };

// Finds the leftmost match of a pattern with no back reference. `flags` are regexec's.
Answer find_match(Search& search, const char* text, int flags, bool wants_longest, Match& match);

}  // namespace libc
