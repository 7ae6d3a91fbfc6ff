#include "tool/planner/placement.h"

#include <algorithm>

#include "tool/planner/windows.h"

namespace ftrace::planner {
namespace {

using Effort = Windows::Effort;

class Placer {
 public:
  explicit Placer(Code& code) : code_(code), windows_(code) {}

  // Gives up what does not fit. Without `is_last_try`, it rather places nothing, and fails.
  bool place(Unit& unit, bool is_last_try, std::vector<Step>& steps) {
    windows_.begin(code_.pieces[unit.pieces[0]].unit, is_last_try);
    for (;;) {
      std::erase_if(unit.sites, [&](const Site& site) { return !is_wanted(unit, site); });
      const Site* failed = place_function(unit.sites);
      if (failed == nullptr) break;
      windows_.undo_to({});
      if (!is_last_try) return false;
      (failed->is_exit() ? unit.no_exits : unit.no_entry) = reason_for(*failed);
    }
    std::vector<Site> placed;
    for (const Site& site : unit.sites) {
      if (site.kind != Site::kSystemCall || place_system_call(site.at)) {
        placed.push_back(site);
      } else if (is_last_try) {
        unit.missed_system_calls++;
      } else {
        windows_.undo_to({});
        return false;
      }
    }
    std::erase_if(placed, [&](const Site& site) {
      return site.is_optional() && !windows_.catch_arrival(site.at, Effort::kCall);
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
    if (code_.piece_at(code_[site.at].address)->is_opaque)
      return "computes a jump in a way that cannot be read";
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
      if (site.kind == Site::kSystemCall) windows_.catch_arrival(site.at + 1, Effort::kPlain);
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

  // Jumps to the instruction after it have to pass by its second sled.
  bool place_system_call(Index index) {
    const Windows::Progress before = windows_.progress();
    const Address after = code_[index].end();
    const bool fits = !code_.has(after, kPinned) && windows_.move(index, Effort::kAll) &&
                      windows_.catch_arrival(index + 1, Effort::kAllButCall) &&
                      windows_.move_jumps_to(after);
    if (!fits) windows_.undo_to(before);
    return fits;
  }

  Code& code_;
  Windows windows_;
};

}  // namespace

std::vector<std::vector<Step>> place_sites(Code& code, std::vector<Unit>& units) {
  std::vector<std::vector<Step>> steps(units.size());
  Placer placer(code);
  // A unit that cannot do with its own bytes waits until its neighbours have what they need.
  std::vector<Index> waiting;
  for (Index i = 0; i < units.size(); i++) {
    if (!placer.place(units[i], false, steps[i])) waiting.push_back(i);
  }
  for (const Index i : waiting) placer.place(units[i], true, steps[i]);
  return steps;
}

}  // namespace ftrace::planner
