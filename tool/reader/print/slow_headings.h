// The lines around the tree of a slow call. Those above say how long it took, how many calls of its
// function there were, where the time went and where it ran. Those below tell of the other threads.
#pragma once

#include <string>
#include <vector>

#include "tool/reader/analysis/meanwhile.h"
#include "tool/reader/analysis/slow_calls.h"
#include "tool/reader/trace/labels.h"

namespace ftrace::reader {

class SlowHeadings {
 public:
  // `counts_all` is whether the tallies count every call that the program made.
  SlowHeadings(const Labels& labels, SlowTallies tallies, bool counts_all)
      : labels_(labels), untold_(std::move(tallies)), scope_(counts_all ? "in all" : "here") {}

  // `rank` is 1 for the slowest. Only the first call of each function tells of all the others.
  std::vector<std::string> describe(const SlowCall& call, size_t rank, const Culprit& culprit);

  std::vector<std::string> describe_others(const SlowCall& call, const Meanwhile& meanwhile) const;

 private:
  std::string take_tally_text(NameId name);
  std::vector<std::string_view> path_to(const CallTree& tree, NodeId node) const;
  std::string culprit_text(const CallTree& tree, const Culprit& culprit) const;
  std::string silence_text(const Silence& silence) const;
  std::string bystander_text(const SlowCall& call, const Bystander& other) const;

  const Labels& labels_;
  SlowTallies untold_;
  std::string_view scope_;
};

}  // namespace ftrace::reader
