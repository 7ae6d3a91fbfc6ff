#include "tool/reader/print/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "tool/reader/analysis/changes.h"
#include "tool/reader/analysis/flow.h"
#include "tool/reader/io/text.h"
#include "tool/reader/trace/labels.h"

namespace ftrace::reader {
namespace {

std::string change_cell(uint64_t a, uint64_t b, const std::string& amount, const Output& out) {
  if (a == b) return fmt::format("{:>10}", "0");
  return out.styled(b > a ? Style::kRed : Style::kGreen,
                    fmt::format("{:>10}", (b > a ? "+" : "-") + amount));
}

std::string time_change_cell(uint64_t a, uint64_t b, const Output& out) {
  return change_cell(a, b, duration_text(distance(a, b)), out);
}

// Its figures are those of the calls that --ftrace-budget left in.
const char* partial_note(const ProfileRow& a, const ProfileRow& b) {
  if (!a.left_out.is_partial()) return b.left_out.is_partial() ? "  [partial in B]" : "";
  return b.left_out.is_partial() ? "  [partial in both]" : "  [partial in A]";
}

std::string branch_text(const Branch& branch) {
  if (branch.thread == nullptr) return "has no such thread";
  const std::string call = branch.path.empty() ? "no more calls" : path_text(branch.path);
  return fmt::format("{}  ({})", call, thread_text(*branch.thread));
}

std::string json_path(const std::vector<std::string_view>& path) {
  std::vector<std::string> names(path.size());
  std::ranges::transform(path, names.begin(), json_string);
  return fmt::format("[{}]", fmt::join(names, ", "));
}

class DiffWriter {
 public:
  DiffWriter(const Selection& a, const Selection& b, const DiffOptions& options, Output& out)
      : a_(a), b_(b), comparison_(compare(a, b)), parting_(find_parting(a, b)), out_(out) {
    std::vector<Change>& changes = comparison_.changes;
    if (!options.with_noise)
      noisy_ = std::erase_if(changes, [](const Change& c) { return c.is_noise; });
    sort(options.order);
    unlisted_ = changes.size() - std::min(changes.size(), options.lines);
    changes.resize(changes.size() - unlisted_);
  }

  bool flows_differ() const { return parting_.has_value(); }

  void write_text() {
    out_.print("A: {}\nB: {}\n\n", printable(a_.trace().name), printable(b_.trace().name));
    parting_ ? write_parting(*parting_) : out_.write("The call flows are the same.\n");
    out_.write("\n");
    const bool has_rows = !comparison_.changes.empty();
    if (has_rows) write_table();
    if (unlisted_ != 0) out_.print("... and {}\n", counted(unlisted_, "more function"));
    if (noisy_ != 0) {
      out_.print(
          "{} changed beyond noise. In all, A took {} and B {}; --noise lists the {} that "
          "varied.\n",
          has_rows ? "Nothing else" : "Nothing", duration_text(comparison_.a_ns),
          duration_text(comparison_.b_ns), counted(noisy_, "function"));
    } else if (!has_rows) {
      out_.print("No function's {} changed.\n",
                 comparison_.timed ? "calls or time" : "number of calls");
    }
  }

  void write_json() {
    out_.print("{{\"a\": {}, \"b\": {},\n \"parting\": ", json_string(printable(a_.trace().name)),
               json_string(printable(b_.trace().name)));
    if (parting_) {
      out_.print(R"({{"common_calls": {}, "both": {}, "a": {}, "b": {}}})", parting_->common_calls,
                 json_path(parting_->last_common), json_path(parting_->a.path),
                 json_path(parting_->b.path));
    } else {
      out_.write("null");
    }
    out_.write(",\n \"changes\": [");
    for (const Change& change : comparison_.changes) {
      const Function& function = functions()[change.name];
      const std::string signature = function.signature();
      out_.print(
          "{}\n  {{\"function\": {}, \"signature\": {}, \"noise\": {}, \"a\": {}, \"b\": {}}}",
          &change == comparison_.changes.data() ? "" : ",",
          json_string(function.name_in(a_.name_style())),
          signature.empty() ? "null" : json_string(signature), change.is_noise,
          json_figures(change.a), json_figures(change.b));
    }
    out_.write("\n]}\n");
  }

 private:
  const Functions& functions() const { return comparison_.catalog.functions(); }

  void sort(DiffOrder order) {
    const auto name = [this](const Change& c) {
      return std::string_view(functions()[c.name].name);
    };
    std::ranges::stable_sort(comparison_.changes, {}, name);
    if (order == DiffOrder::kName) return;
    const auto size = [&](const Change& change) {
      const uint64_t self = comparison_.timed ? distance(change.a.self_ns, change.b.self_ns) : 0;
      const uint64_t total = comparison_.timed ? distance(change.a.total_ns, change.b.total_ns) : 0;
      const uint64_t calls = distance(change.a.calls, change.b.calls);
      const uint64_t first = order == DiffOrder::kTotal   ? total
                             : order == DiffOrder::kCalls ? calls
                                                          : 0;
      return std::tuple(first, self, total, calls);
    };
    std::ranges::stable_sort(comparison_.changes, std::greater(), size);
  }

  std::string json_figures(const ProfileRow& row) const {
    const auto time = [this](uint64_t ns) {
      return comparison_.timed ? std::to_string(ns) : "null";
    };
    return fmt::format(R"({{"calls": {}, "total_ns": {}, "self_ns": {}{}}})", row.calls,
                       time(row.total_ns), time(row.self_ns),
                       row.left_out.is_partial() ? R"(, "partial": true)" : "");
  }

  void write_parting(const Parting& parting) {
    const std::string lead = fmt::format("The call flows first part after {} in common:",
                                         counted(parting.common_calls, "call"));
    out_.print("{}\n", out_.styled(Style::kBold, lead));
    if (parting.common_calls != 0) out_.print("  both:   {}\n", path_text(parting.last_common));
    out_.print("  then A: {}\n  then B: {}\n", branch_text(parting.a), branch_text(parting.b));
    if (parting.differing_threads > 1) {
      out_.print("They also part in {}.\n", counted(parting.differing_threads - 1, "other thread"));
    }
    if (!a_.trace().drops.empty() || !b_.trace().drops.empty())
      out_.write("That may be only because --ftrace-budget has dropped functions.\n");
  }

  void write_table() {
    std::vector<NameId> shown(comparison_.changes.size());
    std::ranges::transform(comparison_.changes, shown.begin(), &Change::name);
    const Labels labels(functions(), shown, a_.name_style());
    std::string heading = fmt::format("{:>10} {:>10} {:>10}", "calls A", "calls B", "change");
    if (comparison_.timed) {
      heading +=
          fmt::format(" {:>9} {:>9} {:>10} {:>10}", "total A", "total B", "change", "in self");
    }
    out_.print("{}\n", out_.styled(Style::kBold, heading + "  function"));
    for (const auto& [name, a, b, is_in_a, is_in_b, is_noise] : comparison_.changes) {
      out_.print("{:>10} {:>10} {}", a.calls, b.calls,
                 change_cell(a.calls, b.calls, std::to_string(distance(a.calls, b.calls)), out_));
      if (comparison_.timed) {
        out_.print(" {:>9} {:>9} {} {}", duration_text(a.total_ns), duration_text(b.total_ns),
                   time_change_cell(a.total_ns, b.total_ns, out_),
                   time_change_cell(a.self_ns, b.self_ns, out_));
      }
      const char* note = !is_in_a ? "  [only in B]" : !is_in_b ? "  [only in A]" : "";
      out_.print("  {}{}{}{}\n", labels[name], note, partial_note(a, b),
                 is_noise ? "  [noise]" : "");
    }
  }

  const Selection& a_;
  const Selection& b_;
  Comparison comparison_;
  std::optional<Parting> parting_;
  Output& out_;
  size_t noisy_ = 0;
  size_t unlisted_ = 0;
};

}  // namespace

bool write_diff(const Selection& a, const Selection& b, const DiffOptions& options, Output& out) {
  DiffWriter writer(a, b, options, out);
  options.as_json ? writer.write_json() : writer.write_text();
  return writer.flows_differ();
}

}  // namespace ftrace::reader
