#include "ftrace/outputs/selection.h"

#include "ftrace/base/bytes.h"
#include "ftrace/format/names/glob.h"

namespace ftrace {

namespace {

bool answers_to(const Function& function, std::string_view glob) {
  for (std::string_view names = function.all_names(); !names.empty();) {
    if (glob_matches(glob, take_field(names, '\0'))) return true;
  }
  return glob_matches(glob, function.name());
}

}  // namespace

bool Selection::reset(const Options& options) {
  const GlobLists* const by_role[] = {&options.only, &options.skip,    &options.under,
                                      &options.slow, &options.modules, &options.library_calls};
  size_t most = 0;
  for (const GlobLists* lists : by_role) {
    for (const std::string_view list : lists->all()) {
      most += 1 + std::count(list.begin(), list.end(), ',');
    }
  }
  for (const ValueFlag& flag : options.value_flags())
    most += 1 + std::count(flag.globs.begin(), flag.globs.end(), ',');
  if (most == 0) return true;
  Glob* globs = arena_.allocate<Glob>(most);
  bool* matched =
      most <= shared_matches.size() ? shared_matches.data() : arena_.allocate<bool>(most);
  if (globs == nullptr || matched == nullptr) return false;

  size_t count = 0;
  const auto add = [&](std::string_view list, uint64_t number, Role role) {
    while (!list.empty()) {
      const std::string_view text = take_glob(list);
      if (text.empty()) continue;
      has_only_for_system_calls_ |= role == kOnly && is_about_system_calls(text);
      globs[count++] = {text, number, role, matched};
      *matched++ |= false;
    }
  };
  for (uint8_t role = 0; role < kArgs; role++) {
    for (size_t i = 0; i < by_role[role]->count; i++)
      add(by_role[role]->lists[i], options.slow_ns[i], static_cast<Role>(role));
  }
  uint64_t bit = 1;
  for (const ValueFlag& flag : options.value_flags()) {
    using enum value_plan::FlagKind;
    add(flag.globs, bit,
        flag.kind == kArgs ? Role::kArgs
        : flag.kind == kIf ? Role::kIf
                           : Role::kValue);
    bit <<= 1;
  }
  globs_ = {globs, count};
  has_only_ = !options.only.empty();
  has_modules_ = !options.modules.empty();
  return true;
}

NameVerdict Selection::judge(const Function& function) {
  bool matches[kRoles] = {};
  for (Glob& glob : globs_) {
    if (glob.role >= kModule && (glob.role != kIf || function.is_system_call)) continue;
    if ((matches[glob.role] && *glob.matched) || !answers_to(function, glob.text)) continue;
    matches[glob.role] = *glob.matched = true;
  }
  return judge_name(
      {matches[kOnly], matches[kSkip], matches[kUnder], matches[kSlow] || matches[kIf]},
      function.is_system_call ? has_only_for_system_calls_ : has_only_);
}

bool Selection::wants_module(std::string_view path, std::string_view name, bool is_usual) {
  bool is_wanted = is_usual && !has_modules_;
  for (Glob& glob : globs_) {
    for (const std::string_view each : {path, name}) {
      const bool has_folder = glob.text.find('/') != std::string_view::npos;
      if (glob.role == kModule &&
          glob_matches(glob.text, tail(each, has_folder ? 0 : each.rfind('/') + 1)))
        is_wanted = *glob.matched = true;
    }
  }
  return is_wanted;
}

bool Selection::wants_library_call(const Function& function, std::string_view exported_name) {
  bool is_wanted = false;
  for (Glob& glob : globs_) {
    if (glob.role == kLibraryCall &&
        (answers_to(function, glob.text) || glob_matches(glob.text, exported_name)))
      is_wanted = *glob.matched = true;
  }
  return is_wanted;
}

std::optional<uint64_t> Selection::slow_threshold(const Function& function) {
  std::optional<uint64_t> least;
  for (const Glob& glob : globs_) {
    if (glob.role == kSlow && answers_to(function, glob.text)) {
      least = std::min(glob.number, least.value_or(UINT64_MAX));
    }
  }
  return least;
}

uint64_t Selection::value_flags(const Function& function) {
  uint64_t flags = 0;
  for (Glob& glob : globs_) {
    if (glob.role < kArgs || !answers_to(function, glob.text)) continue;
    *glob.matched = true;
    flags |= glob.number;
  }
  return flags;
}

bool Selection::next_unmatched(Text& warning) {
  constexpr char kRoleNames[kRoles][9] = {"only",     "skip", "under", "slow", "module",
                                          "libcalls", "args", "value", "if"};
  for (Glob& glob : globs_) {
    if (*glob.matched) continue;
    *glob.matched = true;
    warning << "--ftrace-" << kRoleNames[glob.role] << ": no "
            << (glob.role == kModule ? "module" : "function") << " matches '" << Escaped{glob.text}
            << "'";
    return true;
  }
  return false;
}

}  // namespace ftrace
