// Steps over the parts of a mangled name that a short name leaves out. It keeps a stack of goals
// instead of recursing, so that types nested a thousand deep fit in a small, fixed space.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/format/names/cursor.h"

namespace ftrace::mangling {

// What must come next. A goal named in the plural runs up to and including its closing E.
enum class Goal : uint8_t {
  kNothing,
  kEnd,
  kUnderscore,
  kCandidate,  // consumes nothing: what was just read can be named by a later substitution

  kName,
  kComponents,
  kAfterComponent,
  kUnqualifiedName,
  kIdentifier,
  kAbiTags,
  kOrdinal,
  kLocalEntity,
  kDiscriminator,

  kType,
  kFunctionType,
  kParameters,
  kArgument,
  kArguments,
  kOptionalArguments,
  kArgumentsOfCandidate,  // optional; if they come, what stands before them is a candidate

  kExpression,
  kExpressions,
  kLiteralValue,
  kOperatorCode,
  kCastOperands,
  kPlacement,
  kInitializer,
  kScopes,
  kRequiresParameters,
  kRequirements,
};

// In an expression, clang closes the scopes of `A::x` with an E (sr1AE1x) and GCC does not
// (sr1A1x). Only trying one and then the other tells them apart.
enum class Dialect : uint8_t { kClosedScopes, kOpenScopes };

// Text that a substitution stands for: a whole type, the first components of a nested name, or the
// module that the next name belongs to.
struct Candidate {
  enum Kind : uint8_t { kPrefix, kType, kModule };

  std::string_view text;
  Kind kind = kPrefix;
};

inline constexpr size_t kMaxSymbolBytes = (1 << 24) - 1;

class Skipper {
 public:
  Skipper(Cursor& in, Dialect dialect, size_t wanted = SIZE_MAX)
      : in_(in), base_(in.position()), dialect_(dialect), wanted_(wanted) {}

  void run(Goal goal) {
    then(goal);
    while (depth_ > 0 && !in_.failed()) {
      const Pending pending = stack_[--depth_];
      start_ = pending.start;
      step(pending.goal);
    }
  }

  const Candidate& found() const { return found_; }

 private:
  struct Pending {
    Goal goal : 8;
    uint32_t start : 24;  // where the type or name that this goal is a part of began
  };
  static constexpr size_t kMaxPending = 5000;

  // Sets goals to be met in the order given, ahead of all those set before.
  [[gnu::noinline]] void then(Goal first, Goal second = Goal::kNothing,
                              Goal third = Goal::kNothing) {
    if (depth_ + 3 > kMaxPending) return in_.fail();
    if (third != Goal::kNothing) stack_[depth_++] = {third, start_};
    if (second != Goal::kNothing) stack_[depth_++] = {second, start_};
    stack_[depth_++] = {first, start_};
  }

  void begin() { start_ = in_.position() - base_; }

  void count_candidate(Candidate::Kind kind) {
    if (candidates_++ != wanted_) return;
    found_ = {{base_ + start_, in_.position()}, kind};
    depth_ = 0;
  }

  // One more `item` and then `list` again, unless `closer` comes next.
  void repeat(Goal item, Goal list, char closer) {
    if (!in_.take(closer)) then(item, list);
  }

  void step(Goal goal);
  void name();
  void component();
  void unqualified_name();
  void local_entity();
  // True if it is known to stand for a module.
  bool substitution();
  void type();
  void type_after_d();
  void type_after_t();
  void dimension();
  void function_type();
  void parameter();
  void argument();
  void expression();
  void operation();
  void requirement();

  Cursor& in_;
  const char* base_;
  Dialect dialect_;
  size_t wanted_;
  size_t candidates_ = 0;
  uint64_t modules_ = 0;  // A bit for each of the first candidates.
  Candidate found_;
  uint32_t start_ = 0;
  size_t depth_ = 0;
  Pending stack_[kMaxPending];
};

// Moves `in` past `goal`, or fails it.
void skip(Cursor& in, Goal goal, Dialect dialect);

// What substitution number `index` stands for in the function that `name` starts with. The text is
// empty if there is none.
Candidate find_candidate(std::string_view name, size_t index, Dialect dialect);

}  // namespace ftrace::mangling
