// The input is the value of FTRACE, and its words are a command line. Its globs are matched against
// its last value, and checked by a matcher that is slow and plainly right.

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "ftrace/control/command_line.h"
#include "ftrace/control/flags.h"
#include "ftrace/format/names/glob.h"
#include "test/fuzz/fuzzer.h"

namespace ftrace::test {
namespace {

// For ASCII names.
bool slowly_matches(std::string_view glob, std::string_view name) {
  // reached[n]: the glob so far can match the first n characters.
  std::vector<char> reached(name.size() + 1);
  reached[0] = true;
  for (size_t g = 0; g < glob.size(); g++) {
    const bool escaped = glob[g] == '\\' && g + 1 < glob.size();
    const char wanted = glob[g += escaped];
    if (wanted == '*' && !escaped) {
      std::fill(std::find(reached.begin(), reached.end(), true), reached.end(), true);
      continue;
    }
    for (size_t n = name.size(); n > 0; n--) {
      reached[n] = reached[n - 1] && (name[n - 1] == wanted || (wanted == '?' && !escaped));
    }
    reached[0] = false;
  }
  return reached.back();
}

void check_globs(std::string_view list, std::string_view name) {
  const bool is_ascii = std::all_of(name.begin(), name.end(), [](char c) { return c >= 0; });
  while (!list.empty()) {
    const std::string_view glob = take_glob(list);
    const bool matches = glob_matches(glob, name);
    require(!is_ascii || matches == slowly_matches(glob, name));
  }
}

// The program keeps every argument that is not the runtime's, in order.
void check_command_line(std::span<char> words) {
  std::vector<char*> argv;
  for (char* word = words.data(); word != words.data() + words.size(); word += strlen(word) + 1) {
    argv.push_back(word);
  }
  std::vector<char*> kept;
  bool is_past_dashes = false;
  for (char* word : argv) {
    is_past_dashes |= !kept.empty() && strcmp(word, "--") == 0;
    if (kept.empty() || is_past_dashes || !is_runtime_flag(word, true)) kept.push_back(word);
  }
  const size_t flags = move_flags_to_front(argv, true);
  require(std::equal(argv.begin() + flags, argv.end(), kept.begin(), kept.end()));
}

}  // namespace

void fuzz(std::string_view input) {
  input = input.substr(0, input.find('\0'));
  std::vector<char> room(input.size() + 1);
  const std::string_view flags = split_flags(input, room.data());
  check_command_line({room.data(), flags.size()});
  const auto options = std::make_unique<Options>();
  Message error;
  if (!parse_options(flags, /*has_strace=*/input.size() % 2 == 0, *options, error)) {
    require(!error.empty() && error.view().find('\n') == std::string_view::npos);
    return;
  }
  const std::string_view name = input.substr(input.rfind('=') + 1);
  for (const GlobLists* lists : {&options->only, &options->skip, &options->under, &options->slow}) {
    for (const std::string_view list : lists->all()) {
      require(lies_within(list, flags));
      check_globs(list, name);
    }
  }
}

}  // namespace ftrace::test
