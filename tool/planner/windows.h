// Finds room for jumps in the code, for one unit at a time. Until a unit is committed, any change
// can be undone. A call that fails changes nothing.
#pragma once

#include <vector>

#include "tool/planner/placement.h"

namespace ftrace::planner {

class Windows {
 public:
  enum class Effort {
    kPlain,   // A long jump.
    kFrugal,  // Or a call, or a hop in the piece's own padding.
    kAll,     // Or any hop, or moving the ways to an instruction.
    kAllButCall,
  };

  // Where a hop may go. Each allows what those before it do.
  enum class Licence {
    kOwnBytes,  // Into padding, or in place of the unit's own instructions.
    kBorrow,    // In place of another unit's, if that has not moved them.
    kAnyFrame,  // Where the module's unwind table is wrong for it, and only the plan's is right.
  };

  struct Progress {
    size_t changes = 0;
    size_t markings = 0;
    size_t hops = 0;
  };

  explicit Windows(Code& code) : code_(code), states_(code.instructions.size()) {}

  void begin(Index unit, Licence licence);
  std::vector<Step> commit();
  Progress progress() const { return {changes_.size(), markings_.size(), hops_.size()}; }
  void undo_to(Progress progress);

  // Puts an entrance at this very instruction, which is a leader.
  bool catch_arrival(Index index, Effort effort);
  // Makes this instruction run only in a trampoline.
  bool move(Index index, Effort effort, int depth = 0);
  bool move_jumps_to(Address target, int depth = 0);

 private:
  struct State {
    Entrance entrance;
    bool has_moved;
    bool is_taken;  // By a unit that has been committed.
  };
  static constexpr State kMoved = {Entrance::kNone, true, false};
  static constexpr State kTaken = {Entrance::kNone, false, true};

  struct Change {
    Index index;
    State before;
  };
  struct Marking {
    Range bytes;
    Mark mark;
    bool is_set;
  };

  bool is_leader(Index index) const { return code_.has(code_[index].address, kLeader); }
  bool can_move(Index index) const { return code_[index].can_move() && !states_[index].is_taken; }
  bool is_own(Index index) const;
  bool is_free(Range bytes, int marks = 0) const;
  Index last_under(Index first, Address bytes) const;
  Index start_of_block(Index index, Address most_bytes) const;

  void change(Index index, State state);
  void set_moved(Index first, Index last);
  void apply(Marking marking);
  void set_mark(Range bytes, Mark mark, bool is_set);
  void claim(Range bytes) { set_mark(bytes, kClaimed, true); }

  bool put_jump(Index index, Entrance entrance, Address bytes);
  bool put_short_jump(Index index, Effort effort = Effort::kAll);
  bool put_call(Index index);
  Address hop_in_padding(Index from, Effort effort);
  Address hop_by_eviction(Index from);
  Address evict(Index index, Index from);

  bool put_jump_over_leaders(Index index);
  bool move_ways_in(Index head, Index index, int depth);

  Code& code_;
  std::vector<State> states_;
  Index unit_ = kNoIndex;
  Licence licence_ = Licence::kOwnBytes;
  size_t tries_left_ = 0;
  std::vector<Change> changes_;
  std::vector<Marking> markings_;
  std::vector<Edge> hops_;
};

}  // namespace ftrace::planner
