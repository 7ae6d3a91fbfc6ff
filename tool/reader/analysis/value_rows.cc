#include "tool/reader/analysis/value_rows.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "ftrace/base/bytes.h"
#include "tool/reader/analysis/call_tree.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

constexpr std::string_view kOtherValues = "(other values)";

}  // namespace

void ValueSum::add(const values::Constant& value) {
  const bool is_number = value.real && std::isfinite(reals + *value.real);
  (is_number ? numbers : others)++;
  if (value.integer) {
    integers += *value.integer;
  } else if (is_number) {
    reals += *value.real;
  }
}

std::string ValueSum::text() const {
  if (numbers == 0) return {};
  return reals != 0 ? fmt::format("{}", approximate()) : fmt::format("{}", integers);
}

void ValueRows::begin_trace(const Selection& selection, const Renumbering& numbers) {
  const Trace& trace = selection.trace();
  const std::vector<bool> all(trace.symbols.name_count(), true);
  numbers_ = numbers;
  if (choice_.by) by_.emplace(trace, *choice_.by, all, "--by");
  if (choice_.sum) sum_.emplace(trace, *choice_.sum, by_ ? by_->functions() : all, "--sum");
}

Scout ValueRows::scout(const Selection& selection, const Thread& thread) {
  return {selection,
          thread,
          selection.window(),
          Playback::Stage::kAfterFilters,
          (sum_ ? sum_ : by_)->functions(),
          [this](const Frame& frame) { return add(frame); }};
}

uint64_t ValueRows::add(const Frame& frame) {
  const NameId function = numbers_.empty() ? frame.name : numbers_[frame.name];
  std::string key(bytes_of(function));
  if (by_) key += by_->text_in(frame);
  if (rows_.size() >= kMaxRows && !indexes_.contains(key)) {
    key.replace(sizeof function, key.size(), kOtherValues);
    if (!std::exchange(has_overflowed_, true)) {
      warn(fmt::format("values past the limit of {} rows are merged into \"{}\"", kMaxRows,
                       kOtherValues));
    }
  }
  const auto [entry, is_new] = indexes_.try_emplace(key, rows_.size());
  if (is_new) rows_.push_back({function, printable(tail(key, sizeof function))});
  if (sum_ && frame.origin == Origin::kCalled) {
    rows_[entry->second].sum.add(sum_->read(frame, sum_->text_in(frame)));
  }
  return entry->second;
}

void ValueRows::name_nodes(CallTree& tree) const {
  if (!choice_.by) return;
  const std::string name = printable(choice_.by->name());
  for (const ValueRow& row : rows_)
    tree.examples.push_back(fmt::format("({}={})", name, row.value));
  for (Node& node : tree.nodes) {
    if (node.name < kFirstName) continue;
    node.example = node.name - kFirstName + 1;
    node.name = rows_[node.name - kFirstName].function;
  }
}

}  // namespace ftrace::reader
