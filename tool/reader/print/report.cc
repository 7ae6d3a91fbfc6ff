#include "tool/reader/print/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/reader/trace/labels.h"
#include "tool/reader/trace/value_text.h"

namespace ftrace::reader {
namespace {

// One long text does not widen a table's column past this.
constexpr size_t kWidestColumn = 60;

struct Duration {
  std::string_view name;
  uint64_t ReportRow::*value;
};

constexpr Duration kDurations[] = {{"total_ns", &ReportRow::total_ns},
                                   {"self_ns", &ReportRow::self_ns},
                                   {"p50_ns", &ReportRow::p50_ns},
                                   {"p99_ns", &ReportRow::p99_ns},
                                   {"max_ns", &ReportRow::max_ns}};

// An extra field's value, written for each format. One that is not known has no text.
struct Cell {
  std::string text = {};
  std::string json = "null";
  std::string rounded = {};  // for a table, in place of the text
  bool is_number = false;    // A spreadsheet does not take its sign for a formula.
};

Cell text_cell(const std::string& text) {
  return text.empty() ? Cell() : Cell{text, json_string(text)};
}

Cell signature_cell(const Function& function, const ProfileRow& /*row*/) {
  return text_cell(function.signature());
}

Cell source_cell(const Function& function, const ProfileRow& /*row*/) {
  const std::optional<SourcePlace> place = function.source();
  return text_cell(place ? place->text() : "");
}

Cell module_cell(const Function& function, const ProfileRow& /*row*/) {
  return text_cell(function.module_name());
}

Cell aliases_cell(const Function& function, const ProfileRow& /*row*/) {
  if (function.symbol == nullptr && function.alias_note.empty()) return {};
  std::vector<std::string> names = function.aliases();
  const std::string text = fmt::format("{}", fmt::join(names, "; "));
  for (std::string& name : names) name = json_string(name);
  return {text, fmt::format("[{}]", fmt::join(names, ", "))};
}

Cell ends_cell(const Function& /*function*/, const ProfileRow& row) {
  const std::string count = std::to_string(row.ends_not_seen);
  return row.timed ? Cell{count, count} : Cell();
}

Cell measured_cell(const ProfileRow& row, uint64_t value, bool is_duration) {
  if (!row.self_waits) return {};
  const std::string digits = std::to_string(value);
  return {digits, digits, is_duration ? duration_text(value) : ""};
}

Cell cpu_cell(const Function& /*function*/, const ProfileRow& row) {
  return measured_cell(row, row.self_cpu_ns, true);
}

template <uint64_t Waits::*kValue>
Cell waits_cell(const Function& /*function*/, const ProfileRow& row) {
  return measured_cell(row, row.self_waits.value_or(Waits()).*kValue, kValue != &Waits::faults);
}

Cell value_cell(const Function& /*function*/, const ProfileRow& row) {
  const std::string& text = row.value->value;
  const std::string json = json_value(text);
  return {plain_value(text), json, text, !json.starts_with('"')};
}

Cell sum_cell(const Function& /*function*/, const ProfileRow& row) {
  const std::string text = row.value->sum.text();
  return text.empty() ? Cell() : Cell{text, text, text, true};
}

Cell partial_cell(const Function& /*function*/, const ProfileRow& row) {
  const char* word = row.left_out.is_partial() ? "true" : "false";
  return {word, word};
}

Cell estimated_calls_cell(const Function& /*function*/, const ProfileRow& row) {
  const std::string digits = std::to_string(row.likely_calls());
  return row.is_estimated() ? Cell{digits, digits} : Cell();
}

Cell estimated_total_cell(const Function& /*function*/, const ProfileRow& row) {
  if (!row.is_estimated() || !row.timed || row.left_out.ns == 0) return {};
  const std::string digits = std::to_string(row.likely_total_ns());
  return {digits, digits, duration_text(row.likely_total_ns())};
}

struct Field {
  std::string_view name;
  Cell (*cell)(const Function&, const ProfileRow&);
};

constexpr Field kFields[] = {{"signature", signature_cell},
                             {"source", source_cell},
                             {"module", module_cell},
                             {"aliases", aliases_cell},
                             {"ends_not_seen", ends_cell},
                             {"self_cpu_ns", cpu_cell},
                             {"self_blocked_ns", waits_cell<&Waits::blocked_ns>},
                             {"self_preempted_ns", waits_cell<&Waits::preempted_ns>},
                             {"self_unmeasured_ns", waits_cell<&Waits::unmeasured_ns>},
                             {"self_faults", waits_cell<&Waits::faults>},
                             {"partial", partial_cell},
                             {"estimated_calls", estimated_calls_cell},
                             {"estimated_total_ns", estimated_total_cell}};

uint64_t sort_key(const ReportRow& row, ReportOrder order) {
  switch (order) {
    case ReportOrder::kTotal:
      return row.likely_total_ns();
    case ReportOrder::kSelf:
      return row.self_ns;
    case ReportOrder::kP50:
      return row.p50_ns;
    case ReportOrder::kP99:
      return row.p99_ns;
    case ReportOrder::kMax:
      return row.max_ns;
    default:
      return row.likely_calls();
  }
}

void sort_rows(std::vector<ProfileRow>& rows, ReportOrder order) {
  // This settles the ties between one function's rows.
  if (!rows.empty() && rows[0].value != nullptr) {
    std::ranges::stable_sort(
        rows, {}, [](const ProfileRow& row) { return std::string_view(row.value->value); });
  }
  if (order == ReportOrder::kSum) {
    std::ranges::stable_sort(rows, std::greater(), [](const ProfileRow& row) {
      return std::pair(row.value->sum.numbers != 0, row.value->sum.approximate());
    });
    return;
  }
  if (order == ReportOrder::kName) {
    std::ranges::stable_sort(rows, {}, &ReportRow::function);
    return;
  }
  std::ranges::stable_sort(rows, [order](const ReportRow& a, const ReportRow& b) {
    return std::tuple(sort_key(b, order), b.calls, a.function) <
           std::tuple(sort_key(a, order), a.calls, b.function);
  });
}

std::string duration_or(const ReportRow& row, const Duration& duration, const char* unknown) {
  return row.timed ? std::to_string(row.*duration.value) : unknown;
}

// Adds a column of text to each line. The first is the heading.
void add_column(std::vector<std::string>& lines, const std::vector<std::string>& texts,
                bool is_last) {
  size_t width = 0;
  for (const std::string& text : texts)
    width = std::max(width, std::min(text.size(), kWidestColumn));
  for (size_t i = 0; i < lines.size(); i++) {
    lines[i] += is_last ? texts[i] : fmt::format("{:<{}}  ", texts[i], width);
  }
}

class RowWriter {
 public:
  RowWriter(const Functions& functions, const std::vector<ProfileRow>& rows,
            const ValueChoice& choice, const std::vector<std::string_view>& fields, Output& out)
      : functions_(functions), rows_(rows), out_(out) {
    if (choice.sum) value_fields_.push_back({"sum", sum_cell});
    if (choice.by) value_fields_.push_back({"value", value_cell});
    fields_ = value_fields_;
    for (const std::string_view name : fields) {
      fields_.push_back(*std::ranges::find(kFields, name, &Field::name));
    }
  }

  void write_table(const Labels& labels) {
    char text[kReportLineRoom];
    const std::string heading(text, format_report_heading(text) - 1);
    const size_t names_start = heading.rfind(' ') + 1;
    std::vector<std::string> lines = {heading.substr(0, names_start)};
    std::vector<std::string> column = {heading.substr(names_start)};
    for (ProfileRow row : rows_) {
      row.function = {};
      lines.emplace_back(text, format_report_row(text, row) - 1);
      column.emplace_back(labels[row.name]).append(text, format_partial_mark(text, row));
    }
    for (const Field& field : fields_) {
      add_column(lines, column, false);
      column = {std::string(field.name)};
      for (const ProfileRow& row : rows_) {
        const Cell value = cell(field, row);
        const std::string& shown = value.rounded.empty() ? value.text : value.rounded;
        column.push_back(shown.empty() ? "-" : shown);
      }
    }
    add_column(lines, column, true);
    lines[0] = out_.styled(Style::kBold, lines[0]);
    for (const std::string& line : lines) out_.print("{}\n", line);
  }

  void write_csv() {
    out_.write("function,calls");
    for (const Duration& duration : kDurations) out_.print(",{}", duration.name);
    for (const Field& field : fields_) out_.print(",{}", field.name);
    for (const ProfileRow& row : rows_) {
      out_.print("\n{},{}", csv_field(row.function), row.calls);
      for (const Duration& duration : kDurations) out_.print(",{}", duration_or(row, duration, ""));
      for (const Field& field : fields_) {
        const Cell value = cell(field, row);
        out_.print(",{}", value.is_number ? value.text : csv_field(value.text));
      }
    }
    out_.write("\n");
  }

  void write_json() {
    out_.write("[");
    for (const ProfileRow& row : rows_) {
      out_.print("{}\n  {{\"function\": {}, \"calls\": {}", &row == rows_.data() ? "" : ",",
                 json_string(row.function), row.calls);
      for (const Duration& duration : kDurations) {
        out_.print(", \"{}\": {}", duration.name, duration_or(row, duration, "null"));
      }
      for (const Field& field : value_fields_) write_json_field(field, row);
      for (const Field& field : kFields) write_json_field(field, row);
      out_.write("}");
    }
    out_.write("\n]\n");
  }

 private:
  void write_json_field(const Field& field, const ProfileRow& row) {
    out_.print(", \"{}\": {}", field.name, cell(field, row).json);
  }

  Cell cell(const Field& field, const ProfileRow& row) const {
    return field.cell(functions_[row.name], row);
  }

  const Functions& functions_;
  const std::vector<ProfileRow>& rows_;
  std::vector<Field> value_fields_;
  std::vector<Field> fields_;
  Output& out_;
};

bool has_exited(const Process& process) {
  return process.ending == recording::Ending::kExit || process.ending == recording::Ending::kExec;
}

}  // namespace

std::vector<std::string_view> extra_report_fields() {
  std::vector<std::string_view> names;
  for (const Field& field : kFields) names.push_back(field.name);
  return names;
}

void Report::add(const Selection& selection) {
  const Trace& trace = selection.trace();
  profile_.add(selection, catalog_.add(trace.symbols.functions()),
               values_.choice().is_empty() ? nullptr : &values_);
  style_ = selection.name_style();
  all_exited_ = all_exited_ && std::ranges::all_of(trace.processes, has_exited);
  if (trace.header.selection != 0 && kept_note_.empty()) {
    kept_note_ =
        fmt::format("these figures cover only what {} kept: {}", trace.name, kept_text(trace));
  }
}

void Report::write(const ReportOptions& options, Output& out) const {
  const Functions& functions = catalog_.functions();
  std::vector<ProfileRow> rows = profile_.rows();
  std::deque<std::string> names;
  std::vector<NameId> shown;
  for (ProfileRow& row : rows) {
    row.function = names.emplace_back(functions[row.name].name_in(style_));
    shown.push_back(row.name);
  }
  const bool has_sums = values_.choice().sum.has_value();
  sort_rows(rows, options.order.value_or(has_sums ? ReportOrder::kSum : ReportOrder::kTotal));
  if (has_sums) warn_of_sums(rows);
  RowWriter writer(functions, rows, values_.choice(), options.fields, out);
  if (options.format == RowFormat::kCsv) return writer.write_csv();
  if (options.format == RowFormat::kJson) return writer.write_json();
  writer.write_table(Labels(functions, shown, style_));
  out.flush();
  write_notes(rows);
}

void Report::warn_of_sums(const std::vector<ProfileRow>& rows) const {
  uint64_t others = 0;
  for (const ProfileRow& row : rows) others += row.value->sum.others;
  if (others == 0) return;
  warn(fmt::format("the sums leave out {} whose {} is not known, or is no number",
                   counted(others, "call"), values_.choice().sum->name()));
}

void Report::write_notes(const std::vector<ProfileRow>& rows) const {
  if (!kept_note_.empty()) say(kept_note_);
  // Calls that exit() leaves open are expected, and need no note.
  if (profile_.unfinished_calls() != 0 && !all_exited_) {
    say(counted(profile_.unfinished_calls(), "unfinished call") +
        " counted up to the last event; `ftrace tree` marks the calls that never returned");
  }
  ProfileRow sum;
  for (const ProfileRow& row : rows) {
    sum.self_ns += row.self_ns;
    sum.doubtful_ns += row.doubtful_ns;
    sum.ends_not_seen += row.ends_not_seen;
  }
  if (casts_doubt(sum.doubtful_ns, sum.self_ns)) {
    const std::string what = profile_.has_yields()
                                 ? counted(sum.ends_not_seen, "time") + ", a call yielded or"
                                 : counted(sum.ends_not_seen, "call");
    say(
        fmt::format("{} ended with no return seen, so {} of the self time may be their callers'; "
                    "--fields=ends_not_seen shows which",
                    what, duration_text(sum.doubtful_ns)));
  }
}

}  // namespace ftrace::reader
