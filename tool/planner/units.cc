#include "tool/planner/units.h"

#include <algorithm>

#include "ftrace/format/names/short_name.h"

namespace ftrace::planner {
namespace {

constexpr Index kShared = kNoIndex - 1;

class Grouping {
 public:
  explicit Grouping(Code& code)
      : code_(code),
        pieces_(code.pieces),
        successors_(pieces_.size()),
        owners_(pieces_.size(), kNoIndex),
        is_settled_(pieces_.size()) {}

  std::vector<Unit> run() {
    list_successors();
    find_functions();
    adopt_returning_fragments();
    for (Index i = 0; i < pieces_.size(); i++) {
      if (is_settled_[i]) claim_successors(i);
    }
    return make_units();
  }

 private:
  struct Successor {
    Index piece;
    bool is_jump_inside;  // A direct jump, past the piece's start.
  };

  Index index_of(const Piece* piece) const { return piece - pieces_.data(); }

  void list_successors() {
    const auto add = [&](Edge edge, bool is_jump) {
      const Piece* to = code_.piece_at(edge.target);
      if (to == nullptr || (to->first <= edge.source && edge.source < to->limit)) return;
      const Piece* from = code_.piece_at(code_[edge.source].address);
      // A branch that cannot be taken may lead to its own piece's end.
      if (edge.target == from->end && code_[edge.source].kind != Instruction::kJump) return;
      successors_[index_of(from)].push_back({index_of(to), is_jump && edge.target != to->start});
    };
    for (const Edge jump : code_.jumps) add(jump, true);
    for (const Edge link : code_.links) add(link, false);
  }

  bool is_jumped_to_by_two(const Piece& piece) const {
    const Piece* first = nullptr;
    for (const Edge jump : code_.jumps_to(piece.start)) {
      const Piece* from = code_.piece_at(code_[jump.source].address);
      if (from == &piece || !code_[jump.source].is_frameless) continue;
      if (first != nullptr && first != from) return true;
      first = from;
    }
    return false;
  }

  // A function stores into the red zone before it loads from there.
  bool inherits_red_zone(const Piece& piece) const {
    if (!piece.uses_red_zone) return false;
    const auto body = code_.instructions_of(piece);
    const auto first = std::ranges::find_if(body, [](auto& each) { return each.uses_red_zone; });
    const Effect::Kind kind = effect_of(code_.bytes_of(*first)).kind;
    return kind == Effect::kLoadPointer || kind == Effect::kLoadOffset;
  }

  bool is_surely_function(const Piece& piece) const {
    return !piece.name.empty() || code_.has(piece.start, kCalled);
  }

  void find_functions() {
    for (Piece& piece : pieces_) {
      if (!piece.starts_as_function || piece_of(piece.name) == ftrace::Piece::kCold) continue;
      piece.is_function = is_surely_function(piece) ||
                          (!code_.has(piece.start, kCase | kLandingPad) &&
                           (code_.has(piece.start, kAddressTaken) || is_jumped_to_by_two(piece)) &&
                           !inherits_red_zone(piece));
    }
    // A cold part with no frame looks like a function, but may jump back into its own.
    std::vector<Index> cold;
    for (Index i = 0; i < pieces_.size(); i++) {
      if (!is_surely_function(pieces_[i]) && function_entered_inside(i) != kNoIndex)
        cold.push_back(i);
    }
    for (const Index i : cold) pieces_[i].is_function = false;
    for (Index i = 0; i < pieces_.size(); i++) {
      if (pieces_[i].is_function) settle(i, i);
    }
  }

  // The function into whose middle this piece jumps, or kNoIndex, or kShared for several.
  Index function_entered_inside(Index piece) const {
    Index found = kNoIndex;
    for (const Successor next : successors_[piece]) {
      if (!next.is_jump_inside || !pieces_[next.piece].is_function) continue;
      found = found == kNoIndex || found == next.piece ? next.piece : kShared;
    }
    return found;
  }

  void settle(Index piece, Index owner) {
    owners_[piece] = owner;
    is_settled_[piece] = true;
  }

  void adopt_returning_fragments() {
    for (Index i = 0; i < pieces_.size(); i++) {
      const Index owner = pieces_[i].is_function ? kNoIndex : function_entered_inside(i);
      if (owner < kShared) settle(i, owner);
    }
  }

  // A fragment's owner changes at most twice: to one function, and then to several.
  void claim_successors(Index start) {
    for (std::vector<Index> pending = {start}; !pending.empty();) {
      const Index piece = pending.back();
      pending.pop_back();
      for (const Successor next : successors_[piece]) {
        Index& owner = owners_[next.piece];
        if (is_settled_[next.piece] || owner == owners_[piece] || owner == kShared) continue;
        owner = owner == kNoIndex ? owners_[piece] : kShared;
        pending.push_back(next.piece);
      }
    }
  }

  std::vector<Unit> make_units() {
    std::vector<Unit> units;
    for (Index i = 0; i < pieces_.size(); i++) {
      if (owners_[i] >= kShared || pieces_[i].problem != nullptr) owners_[i] = i;
      if (owners_[i] != i) continue;
      pieces_[i].unit = units.size();
      units.push_back({{i}, pieces_[i].is_function});
    }
    for (Index i = 0; i < pieces_.size(); i++) {
      if (owners_[i] == i) continue;
      pieces_[i].unit = pieces_[owners_[i]].unit;
      units[pieces_[i].unit].pieces.push_back(i);
    }
    return units;
  }

  Code& code_;
  std::vector<Piece>& pieces_;
  std::vector<std::vector<Successor>> successors_;
  std::vector<Index> owners_;  // The function's piece.
  std::vector<bool> is_settled_;
};

}  // namespace

std::vector<Unit> group_pieces(Code& code) { return Grouping(code).run(); }

}  // namespace ftrace::planner
