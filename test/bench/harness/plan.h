// What a run will measure, and the programs that make must build for it first.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "test/bench/harness/child.h"

namespace ftrace::bench {

class Plan {
 public:
  // `only` lists choices, split at commas or spaces. A choice is tags joined by '+', and picks the
  // rows that have them all. An empty list picks every row.
  Plan(std::string_view only, int rounds, std::string release);

  // Whether to measure a row that has these tags.
  bool wants(const Words& tags);
  // Once every row has been offered: throws if a choice picked none.
  void check_choices() const;

  int rounds() const { return rounds_; }
  // The commit of the latest release, or nothing if the checkout's history lacks it.
  const std::string& release() const { return release_; }

  // The path of a file that make builds, such as "bin/ftrace", which is noted as needed.
  std::string product(const std::string& relative);
  // The same for one of bench.mk's programs.
  std::string program(const std::string& name) { return product("bench/programs/" + name); }
  const std::set<std::string>& needed() const { return needed_; }

 private:
  struct Choice {
    std::set<std::string> tags;
    bool picked = false;
  };

  std::vector<Choice> choices_;
  std::set<std::string> known_tags_;
  std::set<std::string> needed_;
  int rounds_;
  std::string release_;
};

}  // namespace ftrace::bench
