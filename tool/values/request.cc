#include "tool/values/request.h"

#include <algorithm>
#include <stdexcept>

#include "ftrace/base/bytes.h"

namespace ftrace::values {
namespace {

using value_plan::FlagKind;

constexpr std::pair<FlagKind, std::string_view> kFlagNames[] = {
    {FlagKind::kArgs, "--ftrace-args="},
    {FlagKind::kValue, "--ftrace-value="},
    {FlagKind::kIf, "--ftrace-if="},
    {FlagKind::kSource, "--ftrace-source="},
    {FlagKind::kSkipSource, "--ftrace-skip-source="}};

[[noreturn]] void refuse() { throw std::runtime_error("the request for values is damaged"); }

template <typename Record>
Record take(std::string_view& bytes) {
  if (bytes.size() < sizeof(Record)) refuse();
  const auto record = load<Record>(bytes.data());
  bytes.remove_prefix(sizeof record);
  return record;
}

Flag parse_flag(FlagKind kind, std::string_view text) {
  const auto* known = std::ranges::find(kFlagNames, kind, [](auto& each) { return each.first; });
  if (known == std::end(kFlagNames)) refuse();
  Flag flag = {kind, std::string(known->second).append(text), std::string(text), {}, {}};
  try {
    if (kind == FlagKind::kValue) {
      ValueFlag parsed = parse_value_flag(text);
      flag.globs = std::move(parsed.globs);
      flag.condition.value = std::move(parsed.value);
    } else if (kind == FlagKind::kIf) {
      ConditionFlag parsed = parse_condition_flag(text);
      if (parsed.condition.value.root == Expression::Root::kResult)
        throw SyntaxError(
            "it is tested on entry, when there is no result yet; use the reader's --where");
      flag.globs = std::move(parsed.globs);
      flag.condition = std::move(parsed.condition);
    }
  } catch (const SyntaxError& error) {
    flag.error = error.what();
  }
  return flag;
}

}  // namespace

Request read_request(std::string_view bytes) {
  const auto header = take<value_plan::Request>(bytes);
  if (header.version != value_plan::kVersion) {
    throw std::runtime_error("this tool writes value plans of version " +
                             std::to_string(value_plan::kVersion) + ", not " +
                             std::to_string(header.version));
  }
  if (header.flags > value_plan::kMaxFlags) refuse();
  Request request;
  request.facts = header.facts;
  for (uint32_t i = 0; i < header.flags; i++) {
    const auto kind = take<FlagKind>(bytes);
    request.flags.push_back(parse_flag(kind, take_field(bytes, '\0')));
  }
  for (uint32_t i = 0; i < header.functions; i++) {
    const auto wanted = take<value_plan::Wanted>(bytes);
    request.functions.push_back(
        {wanted.address, wanted.flags, std::string(take_field(bytes, '\0'))});
  }
  std::ranges::stable_sort(request.functions, {}, &WantedFunction::address);
  return request;
}

std::string first_mistake_in(const std::vector<std::string>& flags) {
  for (const std::string_view text : flags) {
    for (const auto& [kind, name] : kFlagNames) {
      if (!text.starts_with(name)) continue;
      const Flag flag = parse_flag(kind, text.substr(name.size()));
      if (!flag.error.empty()) return flag.text + ": " + flag.error;
    }
  }
  return "";
}

}  // namespace ftrace::values
