#include "tool/planner/placement.h"

#include <algorithm>

#include <numeric>

#include "tool/planner/windows.h"

namespace ftrace::planner {
namespace {

using Effort = Windows::Effort;
using Licence = Windows::Licence;

class Placer {
 public:
  explicit Placer(Code& code) : code_(code), windows_(code) {}

  // With the widest licence, it gives up what does not fit. Otherwise it places nothing, and fails.
  bool place(Unit& unit, Licence licence, std::vector<Step>& steps) {
    const bool is_last_try = licence == Licence::kAnyFrame;
    windows_.begin(code_.pieces[unit.pieces[0]].unit, licence);
    for (;;) {
      std::erase_if(unit.sites, [&](const Site& site) { return !is_wanted(unit, site); });
      const Site* failed = place_function(unit.sites);
      if (failed == nullptr) break;
      windows_.undo_to({});
      if (!is_last_try) return false;
      (failed->is_exit() ? unit.no_exits : unit.no_entry) = reason_for(*failed);
    }
    std::vector<Site> placed;
    for (Site site : unit.sites) {
      if (site.kind != Site::kSystemCall || place_system_call(site)) {
        placed.push_back(site);
      } else if (is_last_try) {
        unit.missed_system_calls++;
      } else {
        windows_.undo_to({});
        return false;
      }
    }
    // A window that has only its site in it can be switched by itself, so those go first.
    for (const Site& site : placed) {
      if (site.is_optional()) windows_.catch_arrival(site.at, Effort::kFrugal);
    }
    std::erase_if(placed, [&](const Site& site) {
      return site.is_optional() && !windows_.catch_arrival(site.at, Effort::kAll);
    });
    unit.sites = std::move(placed);
    steps = windows_.commit();
    return true;
  }

 private:
  static bool is_wanted(const Unit& unit, const Site& site) {
    if (site.kind == Site::kSystemCall) return true;
    return unit.is_function && unit.no_entry == nullptr &&
           (!site.is_exit() || unit.no_exits == nullptr);
  }

  Reason reason_for(const Site& site) const {
    if (site.kind == Site::kLoop) return "has no room for a jump at a loop back to its start";
    const Piece& piece = *code_.piece_at(code_[site.at].address);
    if (code_[site.at].must_stay && piece.has_labels) return "has data among its instructions";
    if (piece.is_opaque) return "computes a jump in a way that cannot be read";
    return site.is_exit() ? "has no room for a jump at an exit"
                          : "has no room for a jump at its entry";
  }

  bool place_site(const Site& site, Effort effort) {
    return site.kind <= Site::kLanding ? windows_.catch_arrival(site.at, effort)
                                       : windows_.move(site.at, effort);
  }

  // The plain windows go first, because the others can make use of them. Returns a site that
  // failed.
  const Site* place_function(const std::vector<Site>& sites) {
    for (const Site& site : sites) {
      place_site(site, Effort::kPlain);
      if (site.kind == Site::kSystemCall && !site.is_last)
        windows_.catch_arrival(site.at + 1, Effort::kPlain);
    }
    for (const bool are_exits : {false, true}) {
      for (const Site& site : sites) {
        if (site.is_optional() || site.kind == Site::kSystemCall || site.is_exit() != are_exits)
          continue;
        if (!place_site(site, Effort::kAll)) return &site;
      }
    }
    return nullptr;
  }

  // Jumps to the instruction after it have to skip the sled that follows the system call.
  bool place_system_call(Site& site) {
    const Index index = site.at;
    if (site.is_last) return windows_.move(index, Effort::kAll);
    const Windows::Progress before = windows_.progress();
    const Address after = code_[index].end();
    // A call's return address is always pinned.
    const int other_ways = code_[index].is_call() ? kAddressTaken | kCase | kLandingPad : kPinned;
    const Effort effort = code_.piece_at(after)->uses_red_zone ? Effort::kAllButCall : Effort::kAll;
    const bool fits = !code_.has(after, other_ways) && !code_.has(code_[index].address, kClaimed) &&
                      windows_.move(index, Effort::kAll) &&
                      windows_.catch_arrival(index + 1, effort) && windows_.move_jumps_to(after);
    if (fits) return true;
    windows_.undo_to(before);
    // It may be a sled or a trap that follows.
    site.is_copied = code_[index].kind == Instruction::kSystemCall &&
                     !code_[index + 1].can_move() && !code_.has(after, kAddressTaken) &&
                     !code_.has(code_[index].address, kClaimed) &&
                     windows_.move(index, Effort::kAll);
    return site.is_copied;
  }

  Code& code_;
  Windows windows_;
};

}  // namespace

std::vector<std::vector<Step>> place_sites(Code& code, std::vector<Unit>& units) {
  std::vector<std::vector<Step>> steps(units.size());
  Placer placer(code);
  // A unit that cannot do with its own bytes waits until its neighbours have what they need.
  std::vector<Index> waiting(units.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  for (const Licence licence : {Licence::kOwnBytes, Licence::kBorrow, Licence::kAnyFrame})
    std::erase_if(waiting, [&](Index i) { return placer.place(units[i], licence, steps[i]); });
  return steps;
}

}  // namespace ftrace::planner
