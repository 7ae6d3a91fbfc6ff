// How a command of the `ftrace` tool describes itself: its help, its options and what it does.
// This is plain data, so that only command_line.cc has to compile the parser library.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ftrace::commands {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// The command line is wrong. The tool prints the message, points at the help and exits with 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  enum class Takes {
    kOneValue,    // if it is given again, the last value counts
    kManyValues,  // `store` gets each, in order
    kNoValue,     // `store` gets an empty string
  };

  std::string names;       // "-o,--output", or a positional argument's name, such as "FILE"
  std::string value_name;  // what the help calls its value
  std::string help;
  std::function<void(const std::string&)> store;  // may throw a UsageError
  Takes takes = Takes::kOneValue;
  bool required = false;
  std::string group = "Options";  // its heading in the help
};

// Options that take one value are stored in the order of `options`, whatever their order on the
// command line. They store into variables that `run` reads, so `run` keeps those alive in a
// shared_ptr.
struct Command {
  std::string name;
  std::string summary;
  std::string examples;   // indented by two spaces, and with no final line end
  std::string note = {};  // a paragraph above the examples
  std::deque<Option> options = {};
  // If set, this gets the arguments that no option took, which otherwise are an error.
  std::function<void(std::vector<std::string>)> store_rest = {};
  // If set, this gets what follows "--", or else the arguments from the first that is no option.
  std::function<void(std::vector<std::string>)> store_program = {};
  std::function<int()> run = {};  // returns the exit status

  Option& add_text(std::string names, std::string value_name, std::string& target,
                   std::string help);
  Option& add_flag(std::string names, bool& target, std::string help);
  // Keeps every value that is given. None may be empty.
  Option& add_list(const std::string& names, std::string value_name,
                   std::vector<std::string>& target, std::string help);

  // `parse` returns an empty optional for text that is not `expected`, such as "a process id".
  template <typename T, typename Parse>
  Option& add_value(const std::string& names, const std::string& value_name, T& target, Parse parse,
                    const std::string& expected, const std::string& help) {
    const auto store = [=, &target](const std::string& text) {
      const auto value = parse(text);
      if (!value) throw UsageError(names + ": \"" + text + "\" is not " + expected);
      // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some targets are optional
      target = *value;
    };
    return options.emplace_back(Option{names, value_name, help, store});
  }

  // The names of the choices are in lower case, and match in either case.
  template <typename T>
  Option& add_choice(const std::string& names, T& target,
                     const std::vector<std::pair<std::string, T>>& choices,
                     const std::string& help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    const auto choose = [choices, &target](size_t index) { target = choices[index].second; };
    return add_words(names, words, choose, help);
  }

 private:
  Option& add_words(const std::string& names, const std::vector<std::string>& words,
                    const std::function<void(size_t)>& choose, const std::string& help);
};

// A whole number above 0.
std::optional<uint64_t> parse_positive(const std::string& text);

}  // namespace ftrace::commands
