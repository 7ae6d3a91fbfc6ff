#include "tool/reader/trace/matching.h"

#include <fmt/format.h>

#include <algorithm>

#include "ftrace/format/names/glob.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/program/path_glob.h"

namespace ftrace::reader {
namespace {

// Sets the matches from `first` on for which `test` holds, and returns whether there was any.
template <typename Test>
bool mark(std::vector<bool>& matches, size_t first, Test test) {
  bool any = false;
  for (size_t i = first; i < matches.size(); i++) {
    if (test(i)) matches[i] = any = true;
  }
  return any;
}

void warn_of_miss(const Trace& trace, std::string_view flag, std::string_view glob,
                  std::string_view noun) {
  warn(fmt::format("{}{}{} matches no {} in {}", flag, flag.empty() ? "" : "=", glob, noun,
                   trace.name));
}

}  // namespace

std::vector<std::string_view> split_globs(const GlobLists& lists) {
  std::vector<std::string_view> globs;
  for (std::string_view list : lists) {
    while (!list.empty()) globs.push_back(take_glob(list));
  }
  return globs;
}

std::vector<bool> match_names(const Trace& trace, std::string_view flag, const GlobLists& lists) {
  const Functions& functions = trace.symbols.functions();
  std::vector<bool> matches(functions.size());
  for (const std::string_view glob : split_globs(lists)) {
    const auto fits = [glob](std::string_view name) { return glob_matches(glob, name); };
    const auto by_name = [&](NameId id) {
      const Function& function = functions[id];
      return fits(function.name) || std::ranges::any_of(function.aliases(), fits) ||
             (!function.alias_note.empty() && fits(function.name + function.alias_note));
    };
    const auto by_signature = [&](NameId id) {
      return fits(functions[id].name_in(NameStyle::kFull));
    };
    if (!mark(matches, kFirstFunctionName, by_name) &&
        !mark(matches, kFirstFunctionName, by_signature)) {
      warn_of_miss(trace, flag, glob, "function");
    }
  }
  return matches;
}

std::vector<bool> match_sources(const Trace& trace, std::string_view flag, const GlobLists& lists) {
  const Functions& functions = trace.symbols.functions();
  std::vector<bool> matches(functions.size());
  if (lists.empty()) return matches;
  std::vector<std::string> paths;
  for (const Function& function : functions)
    paths.push_back(function.source().value_or(SourcePlace()).path);
  if (std::ranges::all_of(paths, &std::string::empty)) {
    throw Error(
        fmt::format("{} needs debug information, and there is none for {}: {}", flag, trace.name,
                    "it takes a recording of a program that was built with -g and is still there"));
  }
  for (const std::string_view glob : split_globs(lists)) {
    if (!mark(matches, 0, [&](NameId id) { return path_matches(glob, paths[id]); })) {
      warn_of_miss(trace, flag, glob, "source file");
    }
  }
  return matches;
}

std::vector<bool> match_modules(const Trace& trace, std::string_view flag, const GlobLists& lists) {
  const std::vector<Module>& modules = trace.symbols.modules();
  std::vector<bool> matches(modules.size());
  if (!lists.empty() && trace.is_call_log) {
    throw Error(fmt::format("{} needs a recording, and {} is a call log", flag, trace.name));
  }
  for (const std::string_view glob : split_globs(lists)) {
    if (!mark(matches, 0, [&](size_t i) { return path_matches(glob, modules[i].path); })) {
      warn_of_miss(trace, flag, glob, "module");
    }
  }
  return matches;
}

}  // namespace ftrace::reader
