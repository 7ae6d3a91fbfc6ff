#include "test/bench/harness/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "test/support/workspace.h"

namespace ftrace::bench {
namespace {

Words split(std::string text, char separator) {
  std::replace(text.begin(), text.end(), separator, ' ');
  return system::split_words(text);
}

}  // namespace

Plan::Plan(std::string_view only, int rounds, std::string release)
    : rounds_(rounds), release_(std::move(release)) {
  for (const std::string& choice : split(std::string(only), ',')) {
    const Words tags = split(choice, '+');
    choices_.push_back({{tags.begin(), tags.end()}});
  }
}

bool Plan::wants(const Words& tags) {
  const std::set<std::string> offered(tags.begin(), tags.end());
  known_tags_.insert(tags.begin(), tags.end());
  bool wanted = choices_.empty();
  for (Choice& choice : choices_) {
    if (std::ranges::includes(offered, choice.tags)) wanted = choice.picked = true;
  }
  return wanted;
}

void Plan::check_choices() const {
  for (const Choice& choice : choices_) {
    if (choice.picked) continue;
    throw std::runtime_error(fmt::format("no row has the tags {}; the tags are {}",
                                         fmt::join(choice.tags, "+"), fmt::join(known_tags_, " ")));
  }
}

std::string Plan::product(const std::string& relative) {
  needed_.insert(relative);
  return test::built_path(relative);
}

}  // namespace ftrace::bench
