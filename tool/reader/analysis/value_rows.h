// Tells a function's calls apart by one of their values, and adds up another: --by and --sum.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tool/reader/analysis/catalog.h"
#include "tool/reader/trace/scout.h"

namespace ftrace::reader {

struct CallTree;

struct ValueChoice {
  bool is_empty() const { return !by && !sum; }

  std::optional<values::Expression> by = {};
  std::optional<values::Expression> sum = {};
};

struct ValueSum {
  void add(const values::Constant& value);
  double approximate() const { return static_cast<double>(integers) + reals; }
  // Empty if no call had a number.
  std::string text() const;

  __int128 integers = 0;
  double reals = 0;
  uint64_t numbers = 0;
  uint64_t others = 0;  // calls whose value was not known, or was no finite number
};

struct ValueRow {
  NameId function;
  std::string value;  // as the log shows it; empty with no --by
  ValueSum sum = {};
};

class ValueRows {
 public:
  // Past this many rows, each function has one more for all other values.
  static constexpr size_t kMaxRows = 1'000'000;
  // While a tree is built, this and the next names stand for the rows.
  static constexpr NameId kFirstName = 1U << 30;

  explicit ValueRows(ValueChoice choice) : choice_(std::move(choice)) {}

  const ValueChoice& choice() const { return choice_; }
  const std::deque<ValueRow>& rows() const { return rows_; }

  // The rows have the functions' new `numbers`, unless that is empty. Throws if no function of the
  // trace has the values.
  void begin_trace(const Selection& selection, const Renumbering& numbers);
  // Its answers are indexes into the rows, for the functions that have the values.
  Scout scout(const Selection& selection, const Thread& thread);

  // Gives each node that stands for a row its function's name, and the value as its example.
  void name_nodes(CallTree& tree) const;

 private:
  uint64_t add(const Frame& frame);

  ValueChoice choice_;
  std::deque<ValueRow> rows_;
  std::unordered_map<std::string, uint64_t> indexes_;  // by function and value
  bool has_overflowed_ = false;

  // These are for the latest trace.
  std::optional<ValueQuery> by_;
  std::optional<ValueQuery> sum_;
  Renumbering numbers_;
};

}  // namespace ftrace::reader
