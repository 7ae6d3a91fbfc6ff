// Finds room for jumps in the code, for one unit at a time. Until a unit is committed, any change
// can be undone. A call that fails changes nothing.
#pragma once

#include <vector>

#include "tool/planner/placement.h"

namespace ftrace::planner {

class Windows {
 public:
  // Each allows what those before it do.
  enum class Effort {
    kPlain,       // A long jump.
    kCall,        // Or a call. Neither takes bytes that others may need.
    kAllButCall,  // Hops, evictions and moving the ways to an instruction, but no call.
    kAll,
  };

  struct Progress {
    size_t changes = 0;
    size_t claims = 0;
    size_t hops = 0;
  };

  explicit Windows(Code& code) : code_(code), states_(code.instructions.size()) {}

  // With `may_borrow`, instructions of other units that those have not moved may be evicted.
  void begin(Index unit, bool may_borrow);
  std::vector<Step> commit();
  Progress progress() const { return {changes_.size(), claims_.size(), hops_.size()}; }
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
  struct Claim {
    Range bytes;
    bool was_claimed;
  };

  bool is_leader(Index index) const { return code_.has(code_[index].address, kLeader); }
  bool can_move(Index index) const { return code_[index].can_move() && !states_[index].is_taken; }
  bool is_own(Index index) const;
  bool is_free(Range bytes, int marks = 0) const;
  Index last_under(Index first, Address bytes) const;
  Index start_of_block(Index index, Address most_bytes) const;

  void change(Index index, State state);
  void set_moved(Index first, Index last);
  void set_claimed(Range bytes, bool is_claimed);

  bool put_jump(Index index, Entrance entrance, Address bytes);
  bool put_short_jump(Index index);
  bool put_call(Index index);
  Address hop_in_padding(Index from);
  Address hop_by_eviction(Index from);
  Address evict(Index index, Range reach);
  bool move_ways_in(Index head, Index index, int depth);

  Code& code_;
  std::vector<State> states_;
  Index unit_ = kNoIndex;
  bool may_borrow_ = false;
  size_t tries_left_ = 0;
  std::vector<Change> changes_;
  std::vector<Claim> claims_;
  std::vector<Edge> hops_;
};

}  // namespace ftrace::planner
