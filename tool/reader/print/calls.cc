#include "tool/reader/print/calls.h"

#include <fmt/compile.h>

#include <utility>

#include "tool/reader/io/text.h"
#include "tool/reader/print/wait_text.h"
#include "tool/reader/trace/labels.h"

namespace ftrace::reader {
namespace {

// Room for all of a row but the function's name.
constexpr size_t kFiguresRoom = 256;

struct EndText {
  std::string_view word;  // for CSV and JSON
  std::string_view note;  // for a table
};

EndText end_text(Exit exit) {
  if (exit == Exit::kReturned) return {"returned", ""};
  if (exit == Exit::kUnwound) return {"unwound", "  [end not seen]"};
  if (exit == Exit::kSuspended) return {"suspended", "  [suspended]"};
  if (exit == Exit::kUnfinished) return {"unfinished", "  [unfinished]"};
  return {"unrecorded", "  [end not recorded]"};
}

class CallsWriter {
 public:
  CallsWriter(const Selection& selection, const CallList& list, Output& out)
      : selection_(selection), list_(list), timed_(selection.trace().has_durations), out_(out) {}

  void write_table() {
    static constexpr char kColumns[] = "{:>14} {:>9} {:>7} {:>7} {:>5}  {}{}";
    const Labels labels(selection_.trace().symbols.functions(), list_.names(),
                        selection_.name_style());
    out_.print("{}\n", out_.styled(Style::kBold, fmt::format(kColumns, "start", "duration", "pid",
                                                             "tid", "depth", "function", "")));
    list_.for_each([&](const ListedCall& call) {
      // The start is exact, so that it can be pasted into --from.
      const std::string start =
          fmt::format("{}.{:09}s", call.start_ns / 1'000'000'000, call.start_ns % 1'000'000'000);
      const std::string text = std::string(labels[call.name]) +
                               values_text(selection_.trace().symbols, list_.values_of(call));
      out_.write(fmt::format(kColumns, start, timed_ ? duration_text(call.duration_ns) : "-",
                             thread_of(call).process->pid, thread_of(call).tid, call.depth, text,
                             timed_ ? end_text(call.exit).note : ""));
      const bool is_wall = selection_.trace().basis == TimeBasis::kWall;
      const std::string waits = is_wall ? waits_text(call.waits, call.duration_ns) : "";
      out_.write(waits.empty() ? "\n" : "  [" + waits + "]\n");
    });
  }

  void write_csv() {
    const std::vector<std::string> names = names_as(csv_field);
    const bool has_values = selection_.trace().has_values;
    out_.print("function,pid,tid,depth,start_ns,duration_ns,end{}\n", has_values ? ",values" : "");
    list_.for_each([&](const ListedCall& call) {
      out_.write(names[call.name]);
      put(FMT_COMPILE(",{},{},{},{},"), thread_of(call).process->pid, thread_of(call).tid,
          call.depth, call.start_ns);
      timed_ ? put(FMT_COMPILE("{},{}"), call.duration_ns, end_text(call.exit).word)
             : out_.write(",");
      has_values ? out_.print(",{}\n", csv_field(values_json(call))) : put(FMT_COMPILE("\n"));
    });
  }

  void write_json() {
    const std::vector<std::string> names = names_as(json_string);
    std::string_view separator;
    out_.write("[");
    list_.for_each([&](const ListedCall& call) {
      put(FMT_COMPILE("{}\n  {{\"function\": "), std::exchange(separator, ","));
      out_.write(names[call.name]);
      put(FMT_COMPILE(R"(, "pid": {}, "tid": {}, "depth": {}, "start_ns": {}, )"),
          thread_of(call).process->pid, thread_of(call).tid, call.depth, call.start_ns);
      if (selection_.trace().has_values) {
        out_.print(R"("values": {}, )", values_json(call));
      }
      if (!timed_) return out_.write(R"("duration_ns": null, "end": null})");
      put(FMT_COMPILE(R"("duration_ns": {}, "end": "{}")"), call.duration_ns,
          end_text(call.exit).word);
      if (!selection_.trace().has_waits) return out_.write("}");
      const Waits& waits = call.waits;
      put(FMT_COMPILE(R"(, "cpu_ns": {}, "blocked_ns": {}, "preempted_ns": {}, )"
                      R"("unmeasured_ns": {}, "faults": {}}})"),
          waits.cpu_ns(call.duration_ns, selection_.trace().basis), waits.blocked_ns,
          waits.preempted_ns, waits.unmeasured_ns, waits.faults);
    });
    out_.write("\n]\n");
  }

 private:
  const Thread& thread_of(const ListedCall& call) const {
    return *selection_.threads()[call.thread];
  }

  std::string values_json(const ListedCall& call) const {
    return json_object(named_values(selection_.trace().symbols, list_.values_of(call)));
  }

  // The names of the listed functions, by NameId, each quoted once.
  template <typename Quote>
  std::vector<std::string> names_as(Quote quote) const {
    std::vector<std::string> names(selection_.trace().symbols.name_count());
    for (const NameId id : list_.names()) names[id] = quote(selection_.name(id));
    return names;
  }

  template <typename Format, typename... Arguments>
  void put(const Format& format, const Arguments&... arguments) {
    out_.commit(fmt::format_to(out_.reserve(kFiguresRoom), format, arguments...));
  }

  const Selection& selection_;
  const CallList& list_;
  const bool timed_;
  Output& out_;
};

}  // namespace

bool write_calls(const Selection& selection, const CallsOptions& options, Output& out) {
  if (options.order == CallOrder::kDuration)
    require_durations(selection.trace(), "--sort=duration");
  const CallList list(selection, options.order, options.lines);
  CallsWriter writer(selection, list, out);
  if (options.format == RowFormat::kTable) writer.write_table();
  if (options.format == RowFormat::kCsv) writer.write_csv();
  if (options.format == RowFormat::kJson) writer.write_json();
  return list.found() <= options.lines;
}

}  // namespace ftrace::reader
