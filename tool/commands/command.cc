#include "tool/commands/command.h"

#include <strings.h>

#include "ftrace/format/units.h"

namespace ftrace::commands {

Option& Command::add_text(std::string names, std::string value_name, std::string& target,
                          std::string help) {
  const auto store = [&target](const std::string& text) { target = text; };
  return options.emplace_back(
      Option{std::move(names), std::move(value_name), std::move(help), store});
}

Option& Command::add_flag(std::string names, bool& target, std::string help) {
  const auto store = [&target](const std::string&) { target = true; };
  return options.emplace_back(
      Option{std::move(names), "", std::move(help), store, Option::Takes::kNoValue});
}

Option& Command::add_list(const std::string& names, std::string value_name,
                          std::vector<std::string>& target, std::string help) {
  const auto store = [names, &target](const std::string& text) {
    if (text.empty()) throw UsageError(names + ": is empty");
    target.push_back(text);
  };
  return options.emplace_back(
      Option{names, std::move(value_name), std::move(help), store, Option::Takes::kManyValues});
}

Option& Command::add_words(const std::string& names, const std::vector<std::string>& words,
                           const std::function<void(size_t)>& choose, const std::string& help) {
  std::string all;
  for (const std::string& word : words) all += (all.empty() ? "" : "|") + word;
  const auto store = [=](const std::string& text) {
    for (size_t i = 0; i < words.size(); i++) {
      if (strcasecmp(words[i].c_str(), text.c_str()) == 0) return choose(i);
    }
    throw UsageError(names + ": \"" + text + "\" is not one of " + all);
  };
  return options.emplace_back(Option{names, all, help, store});
}

std::optional<uint64_t> parse_positive(const std::string& text) {
  const std::optional<uint64_t> count = parse_count(text);
  return count > 0U ? count : std::nullopt;
}

}  // namespace ftrace::commands
