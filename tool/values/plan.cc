#include "tool/values/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "ftrace/format/names/aliases.h"
#include "ftrace/format/names/glob.h"
#include "tool/values/call_sites.h"
#include "tool/values/conditions.h"
#include "tool/values/display.h"
#include "tool/values/plan_writer.h"
#include "tool/values/prototypes.h"
#include "tool/values/selection.h"

namespace ftrace::values {
namespace {

using Root = Expression::Root;
using value_plan::FlagKind;

struct Value {
  std::string name;
  std::optional<Object> object;  // `caller` has none.
  Format format = Format::kByType;
};

// The values of an entry or of an exit.
class Values {
 public:
  bool empty() const { return values_.empty(); }

  // A value replaces an earlier one of the same name only if it has an explicit format.
  void add(Value value) {
    const auto same = std::ranges::find(values_, value.name, &Value::name);
    if (same == values_.end()) {
      if (values_.size() < value_plan::kMaxData) values_.push_back(std::move(value));
    } else if (value.format != Format::kByType) {
      *same = std::move(value);
    }
  }

  // Each value leaves room for one put of each that follows it.
  Display display() const {
    Display display;
    size_t left = values_.size();
    for (const Value& value : values_) {
      display.add_piece(PieceKind::kName, head(value.name, kMaxValueText));
      const size_t room = value_plan::kMaxData - display.puts - --left;
      if (value.object) {
        show(*value.object, value.format, room, display);
      } else {
        display.add_datum(PieceKind::kPlace, Steps().add(value_plan::Op::kPutCaller));
      }
    }
    // An empty struct puts nothing, but is shown.
    if (!empty() && display.puts == 0) display.steps.add(value_plan::Op::kFail).put(1);
    return display;
  }

 private:
  std::vector<Value> values_;
};

// What the flags ask of one function.
struct Wishes {
  std::string_view function;
  const Layout* layout;
  bool is_undescribed_copy;
  Values entry = {};
  Values exit = {};
  Steps condition = {};
};

// A flag's glob may name many functions, so it is only a mistake if the flag fits none of them.
struct Outcome {
  bool fits_any = false;
  std::string misfit;
  std::string undescribed;  // A function with no debug information.
  bool is_undescribed_named = false;
};

bool names_outright(std::string_view globs, std::string_view function) {
  while (!globs.empty()) {
    if (take_glob(globs) == function) return true;
  }
  return false;
}

bool needs_types(const Flag& flag) {
  return flag.kind == FlagKind::kArgs || flag.condition.value.root == Root::kParameter;
}

void add_arguments(Wishes& wishes) {
  const Signature& signature = wishes.layout->signature;
  for (size_t i = 0; i < signature.parameters.size(); i++) {
    const Parameter& parameter = signature.parameters[i];
    if (parameter.has_doubtful_position && parameter.name == "arg" + std::to_string(i + 1))
      continue;
    wishes.entry.add({parameter.name, parameter_of(*wishes.layout, i)});
  }
  if (!signature.result.is(Type::Kind::kVoid))
    wishes.exit.add({"result", result_of(*wishes.layout)});
}

void add_value(const Expression& value, Wishes& wishes) {
  if (value.root == Root::kCaller) return wishes.entry.add({value.name(), {}});
  const Object object = select(value, wishes.layout, wishes.function);
  check_format(object, value.format, value.name());
  if (value.root != Root::kResult) return wishes.entry.add({value.name(), object, value.format});
  const Expression result = parse_value("result");
  wishes.exit.add({result.name(), select(result, wishes.layout, wishes.function)});
  wishes.exit.add({value.name(), object, value.format});
}

// Steps for particular calls, by their return addresses.
using ByCall = std::vector<std::pair<uint64_t, Steps>>;

// Each list of steps ends the run, so a choice among them needs only a skip to its start.
Steps choose_by_call(const Steps& otherwise, ByCall choices) {
  using Op = value_plan::Op;
  constexpr size_t kStepsOfATest = 5;
  std::erase_if(choices, [&](const auto& choice) { return choice.second == otherwise; });
  Steps tests;
  Steps bodies = otherwise;
  size_t left = choices.size();
  for (const auto& [address, steps] : choices) {
    bodies.add(Op::kEnd);
    tests.add(Op::kStack)
        .add(Op::kLoad, 8)
        .add(Op::kAdd, 0, 0, -static_cast<int32_t>(address % (1 << kPageBits)))
        .add(Op::kBits, 0, kPageBits);
    tests.add(Op::kSkipIfZero, 0, 0, --left * kStepsOfATest + bodies.all().size());
    bodies.add(steps);
  }
  return tests.add(bodies);
}

class Planner {
 public:
  Planner(const Request& request, planner::ModuleFile& file, std::string_view name)
      : request_(request),
        name_(name),
        module_(file),
        layouts_(module_),
        prototypes_(module_.elf()),
        outcomes_(request.flags.size()) {}

  Plan make() {
    for (const WantedFunction& function : request_.functions) add_function(function);
    for (size_t i = 0; i < outcomes_.size(); i++) report(request_.flags[i], outcomes_[i]);
    const std::vector<value_plan::Range> sources = find_sources();
    const std::vector<SourceLine> lines = find_lines();
    is_lasting_ &= module_.problem().empty();
    return {writer_.finish(sources, lines), is_lasting_};
  }

 private:
  bool is_executable() const { return (request_.facts & value_plan::Request::kIsExecutable) != 0; }

  void add_function(const WantedFunction& function) {
    const std::string_view name = head(function.name, function.name.find(kAliasesStart));
    std::optional<Layout> found = prototypes_.layout_of(function.address, name);
    if (!found) found = layouts_.of(function.address);
    const Layout* layout = found ? &*found : nullptr;
    const Wishes wishes = wishes_for(function, name, layout);
    if (wishes.entry.empty() && wishes.exit.empty() && wishes.condition.all().empty()) return;
    Display entry = wishes.entry.display();
    const Display exit = wishes.exit.display();
    if (!wishes.exit.empty()) entry.add_piece(PieceKind::kResults);
    entry.description += exit.description;
    ByCall entries;
    ByCall conditions;
    if (layout != nullptr && !layout->by_call.empty()) {
      Layout of_call = *layout;
      for (const auto& [address, places] : layout->by_call) {
        of_call.parameters = places;
        const Wishes each = wishes_for(function, name, &of_call);
        entries.emplace_back(address, each.entry.display().steps);
        conditions.emplace_back(address, each.condition);
      }
    }
    writer_.add_function({.address = function.address,
                          .entry = writer_.keep(choose_by_call(entry.steps, entries)),
                          .exit = writer_.keep(exit.steps),
                          .condition = writer_.keep(choose_by_call(wishes.condition, conditions)),
                          .description = writer_.keep(entry.description),
                          .description_bytes = static_cast<uint32_t>(entry.description.size()),
                          .unused = 0});
  }

  Wishes wishes_for(const WantedFunction& function, std::string_view name, const Layout* layout) {
    Wishes wishes = {
        name, layout,
        layout == nullptr && std::ranges::any_of(module_.symbols_at(function.address), is_copy)};
    bool can_hold = true;
    for (size_t i = 0; i < request_.flags.size(); i++) {
      if ((function.flags >> i & 1) == 0) continue;
      const bool fits = apply(request_.flags[i], wishes, outcomes_[i]);
      outcomes_[i].fits_any |= fits;
      can_hold &= fits || request_.flags[i].kind != FlagKind::kIf;
    }
    if (!can_hold) wishes.condition = {};
    return wishes;
  }

  bool apply(const Flag& flag, Wishes& wishes, Outcome& outcome) {
    if (!flag.error.empty() || flag.kind == FlagKind::kSource || flag.kind == FlagKind::kSkipSource)
      return false;
    if (wishes.layout == nullptr && needs_types(flag)) {
      const bool is_named = names_outright(flag.globs, wishes.function);
      if (outcome.undescribed.empty() || is_named) outcome.undescribed = wishes.function;
      outcome.is_undescribed_named |= is_named;
      return false;
    }
    try {
      if (wishes.is_undescribed_copy && !flag.asks_for_caller()) {
        is_lasting_ = false;
        throw Misfit(
            fmt::format("{} is an optimised copy, in which values may have moved; build it with -g",
                        wishes.function));
      }
      if (flag.kind == FlagKind::kArgs) add_arguments(wishes);
      if (flag.kind == FlagKind::kValue) add_value(flag.condition.value, wishes);
      if (flag.kind == FlagKind::kIf) {
        if (!wishes.condition.all().empty()) wishes.condition.add(value_plan::Op::kAnd);
        wishes.condition.add(tests_of(flag.condition, wishes.layout, wishes.function,
                                      [&](std::string_view text) { return writer_.keep(text); }));
      }
      return true;
    } catch (const Misfit& misfit) {
      if (outcome.misfit.empty()) outcome.misfit = misfit.what();
      return false;
    }
  }

  void say(const Flag& flag, std::string_view text) {
    constexpr size_t kLongestFlag = 120;
    writer_.add_message(fmt::format("{}{}: {}", head(flag.text, kLongestFlag),
                                    flag.text.size() > kLongestFlag ? "..." : "", text));
  }

  void say_undescribed(const Flag& flag, std::string_view what, std::string_view advice = "") {
    const std::string problem = module_.problem();
    say(flag,
        problem.empty()
            ? fmt::format("{} has no debug information{}; build it with -g{}", name_, what, advice)
            : fmt::format("cannot read the debug information of {}: {}", name_, problem));
    is_lasting_ = false;
  }

  void report(const Flag& flag, const Outcome& outcome) {
    if (!flag.error.empty()) {
      if (is_executable() || !request_.functions.empty()) say(flag, flag.error);
    } else if (!outcome.fits_any && !outcome.misfit.empty()) {
      say(flag, outcome.misfit);
    } else if (!outcome.undescribed.empty() &&
               (!outcome.fits_any || outcome.is_undescribed_named)) {
      say_undescribed(flag, " for " + outcome.undescribed,
                      fmt::format(", or use argN with a format, as in {}='{}:arg1/d{}'",
                                  flag.kind == FlagKind::kIf ? "--ftrace-if" : "--ftrace-value",
                                  outcome.undescribed, flag.kind == FlagKind::kIf ? ">0" : ""));
    }
  }

  // Most libraries have neither debug information nor the user's sources, so only the executable
  // gets messages about them.
  std::vector<value_plan::Range> find_sources() {
    const auto flag = std::ranges::find_if(request_.flags, [](const Flag& each) {
      return each.kind == FlagKind::kSource || each.kind == FlagKind::kSkipSource;
    });
    if (flag == request_.flags.end() || (request_.facts & value_plan::Request::kIsOnlyCalled) != 0)
      return {{0, UINT64_MAX}};
    AllowedCode code = allowed_code(module_, request_.flags);
    is_lasting_ &= code.knows_any_source;
    if (is_executable() && !code.knows_any_source) {
      say_undescribed(*flag, "");
    } else if (is_executable()) {
      for (const auto& [missing, glob] : code.misses)
        say(*missing,
            fmt::format("no function of {} is defined in a file that matches '{}'", name_, glob));
    }
    return std::move(code.ranges);
  }

  std::vector<SourceLine> find_lines() {
    const auto flag = std::ranges::find_if(request_.flags, &Flag::asks_for_caller);
    if (flag == request_.flags.end()) return {};
    std::vector<SourceLine> lines = lines_of_calls(module_);
    is_lasting_ &= !lines.empty();
    if (lines.empty() && is_executable())
      say_undescribed(*flag, ", so a caller in it is an address");
    return lines;
  }

  const Request& request_;
  const std::string_view name_;
  Module module_;
  Layouts layouts_;
  Prototypes prototypes_;
  PlanWriter writer_;
  std::vector<Outcome> outcomes_;
  bool is_lasting_ = true;
};

}  // namespace

Plan make_plan(const Request& request, planner::ModuleFile& file, std::string_view name) {
  return Planner(request, file, name).make();
}

}  // namespace ftrace::values
