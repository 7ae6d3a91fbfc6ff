#include "libc/posix/regex_search.h"

#include <stdlib.h>
#include <string.h>

#include "libc/base/lock.h"
#include "libc/base/numbers.h"

namespace libc {
namespace {

// A set of the NFA's states. Each member is a transition that leads to one.
struct State {
  State* next;  // in its bucket
  uint64_t hash;
  unsigned count;
  bool accepts;

  const Transition** members() { return reinterpret_cast<const Transition**>(this + 1); }
};

struct Step {
  Step* next;  // in its bucket
  const State* from;
  uint32_t input;  // the character, and the conditions that hold after it
  State* to;
};

struct Bucket {
  State* states;
  Step* steps;
};

uint64_t mix(uint64_t bits) {
  bits *= 0x9e3779b97f4a7c15;
  return bits ^ bits >> 32;
}

bool takes(const Transition& transition, wchar_t c, int conditions) {
  if (!in_range(c, transition.first, transition.last)) return false;
  if (transition.conditions & kOfPlace & ~conditions) return false;
  if ((transition.conditions & kInClass) && !__regex_iswctype(c, transition.kind)) return false;
  if (!(transition.conditions & kOutsideClasses)) return true;
  for (const wctype_t* kind = transition.excluded_kinds; *kind; kind++) {
    if (__regex_iswctype(c, *kind)) return false;
  }
  return true;
}

}  // namespace

// The part of the deterministic automaton that has been needed so far. It is one block, whose size
// is in proportion to the pattern's. When that is full it forgets everything, so a State is good
// only until the next step.
class Dfa {
 public:
  static Dfa* make(const Nfa& nfa) {
    const size_t count = nfa.state_count;
    const size_t buckets = size_t{1} << bit_width(max<size_t>(2 * count, 127));
    const size_t tables = buckets * sizeof(Bucket) + count * (sizeof(long) + sizeof(void*));
    const size_t size = sizeof(Dfa) + tables + kLeastRoom + count * kRoomPerState;
    auto* dfa = static_cast<Dfa*>(malloc(size));
    if (!dfa) return nullptr;
    memset(static_cast<void*>(dfa), 0, sizeof(Dfa) + tables);
    dfa->nfa_ = &nfa;
    dfa->bucket_count_ = buckets;
    dfa->buckets_ = reinterpret_cast<Bucket*>(dfa + 1);
    dfa->marks_ = reinterpret_cast<long*>(dfa->buckets_ + buckets);
    dfa->gathered_ = reinterpret_cast<const Transition**>(dfa->marks_ + count);
    dfa->room_ = dfa->free_ = reinterpret_cast<char*>(dfa->gathered_ + count);
    dfa->room_end_ = reinterpret_cast<char*>(dfa) + size;
    return dfa;
  }

  LIBC_INLINE State* start(int conditions) { return step(nullptr, 0, conditions); }

  LIBC_INLINE State* step(State* from, wchar_t c, int conditions) {
    work++;
    const uint32_t input = c << 8 | conditions;
    Bucket& bucket = bucket_of(mix(reinterpret_cast<uint64_t>(from) + (uint64_t{input} << 20)));
    for (const Step* known = bucket.steps; known; known = known->next) {
      if (known->from == from && known->input == input) return known->to;
    }
    gather(from, c, conditions);
    const size_t size = sizeof(Step) + sizeof(State) + gathered_count_ * sizeof(void*);
    if (size > static_cast<size_t>(room_end_ - free_)) {
      memset(buckets_, 0, bucket_count_ * sizeof(Bucket));
      free_ = room_;
      return gathered_state();
    }
    auto* learnt = static_cast<Step*>(allocate(sizeof(Step)));
    *learnt = {bucket.steps, from, input, gathered_state()};
    bucket.steps = learnt;
    return learnt->to;
  }

  // False if no match begins with this ASCII character, whatever is around it.
  LIBC_INLINE bool may_begin_with(wchar_t c) {
    if (beginnings_[c] == kNotKnown) {
      State* first = start(kOfPlace);
      beginnings_[c] = first->accepts || step(first, c, kOfPlace)->count != 0 ? kSome : kNone;
    }
    return beginnings_[c] == kSome;
  }

  // The steps taken and the transitions tried.
  size_t work;

 private:
  static constexpr size_t kLeastRoom = 16 << 10;
  static constexpr size_t kRoomPerState = 256;

  Bucket& bucket_of(uint64_t hash) { return buckets_[hash & (bucket_count_ - 1)]; }

  void* allocate(size_t size) {
    free_ += size;
    return free_ - size;
  }

  // Lists and marks the NFA's states that a step leads to.
  void gather(State* from, wchar_t c, int conditions) {
    mark_++;
    gathered_count_ = 0;
    for (unsigned i = 0; i < (from ? from->count : 1); i++) {
      const Transition* each = from ? from->members()[i]->target : nfa_->initial;
      for (; each->target; each++, work++) {
        if (marks_[each->target_number] == mark_ || !takes(*each, c, conditions)) continue;
        marks_[each->target_number] = mark_;
        gathered_[gathered_count_++] = each;
      }
    }
  }

  bool is_gathered(State& state) const {
    for (unsigned i = 0; i < state.count; i++) {
      if (marks_[state.members()[i]->target_number] != mark_) return false;
    }
    return state.count == gathered_count_;
  }

  State* gathered_state() {
    State wanted = {nullptr, 0, gathered_count_, false};
    for (unsigned i = 0; i < gathered_count_; i++) {
      wanted.hash += mix(gathered_[i]->target_number + 1);
      wanted.accepts |= gathered_[i]->target == nfa_->final;
    }
    State*& first = bucket_of(wanted.hash).states;
    for (State* known = first; known; known = known->next) {
      if (known->hash == wanted.hash && is_gathered(*known)) return known;
    }
    wanted.next = first;
    first = static_cast<State*>(allocate(sizeof(State) + wanted.count * sizeof(void*)));
    *first = wanted;
    memcpy(first->members(), gathered_, wanted.count * sizeof(void*));
    return first;
  }

  const Nfa* nfa_;
  Bucket* buckets_;
  size_t bucket_count_;
  char* room_;  // for States and Steps
  char* free_;
  char* room_end_;
  long* marks_;  // one for each of the NFA's states
  long mark_;
  const Transition** gathered_;
  unsigned gathered_count_;
  enum : char { kNotKnown, kNone, kSome } beginnings_[0x80];
};

namespace {

bool is_in_word(wchar_t c) { return c == '_' || (c < 0x80 ? is_alnum(c) : iswalnum(c)); }

// A place between two characters of the text. Past either end the character is 0.
class Cursor {
 public:
  Cursor(const Search& search, const char* text, int flags)
      : search_(search), at_(text), flags_(flags) {
    length_ = read_for_regex(after_, at_, search_.folds_case);
  }

  const char* at() const { return at_; }
  wchar_t before() const { return before_; }
  wchar_t after() const { return after_; }

  LIBC_INLINE void advance() {
    before_ = after_;
    at_ += length_;
    length_ = read_for_regex(after_, at_, search_.folds_case);
  }

  // The conditions that hold at this position, by musl's rules. Only those that the pattern uses
  // are reported.
  LIBC_INLINE int conditions() const {
    if (search_.conditions == 0) return 0;
    const bool has_lines = search_.nfa->flags & REG_NEWLINE;
    int holding = 0;
    if (before_ ? has_lines && before_ == '\n' : !(flags_ & REG_NOTBOL)) holding |= kAtLineStart;
    if (after_ ? has_lines && after_ == '\n' : !(flags_ & REG_NOTEOL)) holding |= kAtLineEnd;
    if (search_.conditions & kOfWords) {
      const int change = is_in_word(after_) - is_in_word(before_);
      if (change != 0) holding |= change > 0 ? kAtWordStart : kAtWordEnd;
      holding |= change != 0 || !before_ || !after_ ? kAtWordEdge : kNotAtWordEdge;
    }
    return holding & search_.conditions;
  }

 private:
  const Search& search_;
  const char* at_;
  int flags_;
  int length_ = 0;
  wchar_t before_ = 0;
  wchar_t after_ = 0;
};

// Returns the end of a match that begins at the cursor, or null. Moves the cursor as far as it
// read.
LIBC_INLINE const char* match_here(Dfa& dfa, Cursor& cursor, bool wants_longest) {
  const char* end = nullptr;
  for (State* state = dfa.start(cursor.conditions()); state->count != 0;) {
    if (state->accepts) end = cursor.at();
    if (!cursor.after() || (end && !wants_longest)) break;
    cursor.advance();
    state = dfa.step(state, cursor.before(), cursor.conditions());
  }
  return end;
}

Answer try_each_start(const Search& search, Dfa& dfa, Cursor start, bool wants_longest,
                      Match& match) {
  const char* const text = start.at();
  const char* furthest = text;
  // About what a character may cost musl's matcher.
  const size_t allowance = search.nfa->transition_count + search.nfa->state_count;
  for (dfa.work = 0;; start.advance()) {
    while (in_range(start.after(), 1, 0x7f) && !dfa.may_begin_with(start.after())) start.advance();
    Cursor cursor = start;
    if (const char* end = match_here(dfa, cursor, wants_longest)) {
      match = {{start.at() - text, end - text}, start.conditions()};
      return Answer::kYes;
    }
    if (!start.after()) return Answer::kNo;
    furthest = max(furthest, cursor.at());
    if (dfa.work > allowance * (furthest - text + 8)) return Answer::kUnknown;
  }
}

}  // namespace

Search* new_search(const Nfa& nfa, bool folds_case) {
  int conditions = 0;
  for (unsigned i = 0; i < nfa.transition_count; i++) conditions |= nfa.transitions[i].conditions;
  for (const Transition* each = nfa.initial; each->target; each++) conditions |= each->conditions;
  auto* search = static_cast<Search*>(malloc(sizeof(Search)));
  if (search) *search = {&nfa, folds_case, conditions & kOfPlace, nullptr};
  return search;
}

void delete_search(Search* search) {
  if (search) free(search->idle);
  free(search);
}

Answer find_match(Search& search, const char* text, int flags, bool wants_longest, Match& match) {
  Dfa* dfa = atomic_exchange<Dfa*>(search.idle, nullptr);
  if (!dfa) dfa = Dfa::make(*search.nfa);
  if (!dfa) return Answer::kUnknown;
  const Answer answer = try_each_start(search, *dfa, {search, text, flags}, wants_longest, match);
  if (Dfa* spare = atomic_exchange(search.idle, dfa)) free(spare);
  return answer;
}

}  // namespace libc
