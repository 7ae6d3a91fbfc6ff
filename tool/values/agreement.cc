#include "tool/values/agreement.h"

#include <algorithm>

namespace ftrace::values {

using Source = Piece::Source;

Registers registers_of(const Place& place) {
  Registers all = 0;
  for (const Piece& piece : place.pieces) {
    if (piece.source == Source::kRegister) all |= bit_of(piece.where);
  }
  return all;
}

bool agrees(const Place& said, const Place& expected) {
  return std::ranges::all_of(said.pieces, [&](const Piece& piece) {
    if (piece.is_fixed()) return true;
    return said.is_indirect == expected.is_indirect &&
           std::ranges::any_of(expected.pieces, [&](const Piece& other) {
             const uint64_t within = piece.offset - other.offset;
             return piece.source == other.source && other.holds(piece.offset, 1) &&
                    (piece.source == Source::kStack ? piece.where == other.where + within
                                                    : piece.where == other.where && within == 0);
           });
  });
}

void drop_disordered(std::vector<Place>& places) {
  std::vector<bool> is_doubtful(places.size());
  for (size_t first = 0; first < places.size(); first++) {
    for (size_t second = first + 1; second < places.size(); second++) {
      for (const Piece& a : places[first].pieces) {
        for (const Piece& b : places[second].pieces) {
          if (a.source == b.source && !a.is_fixed() && a.where >= b.where &&
              (a.source == Source::kStack || is_xmm(a.where) == is_xmm(b.where))) {
            is_doubtful[first] = is_doubtful[second] = true;
          }
        }
      }
    }
  }
  for (size_t i = 0; i < places.size(); i++) {
    if (is_doubtful[i]) places[i] = {};
  }
}

}  // namespace ftrace::values
