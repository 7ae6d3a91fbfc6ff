#include "tool/commands/reading.h"

#include <filesystem>
#include <memory>

#include "ftrace/format/units.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/trace/open_trace.h"
#include "tool/reader/trace/value_types.h"

namespace ftrace::commands {

using namespace reader;

namespace {

constexpr size_t kLinesOnTerminal = 100;
constexpr char kDuration[] = "a duration such as 5us or 1.5ms";

void add_window(Command& command, Window& window) {
  command.add_value("--from", "DURATION", window.from_ns, parse_duration, kDuration,
                    "Only from this long after the trace's start");
  const auto parse_end = [&window](std::string_view text) -> std::optional<uint64_t> {
    const bool is_relative = text.starts_with('+');
    const std::optional<uint64_t> given = parse_duration(text.substr(is_relative ? 1 : 0));
    if (!given) return std::nullopt;
    const uint64_t end_ns =
        *given + (is_relative ? std::min(window.from_ns, UINT64_MAX - *given) : 0);
    if (end_ns <= window.from_ns) throw UsageError("--to must be later than --from");
    return end_ns;
  };
  command.add_value("--to", "[+]DURATION", window.to_ns, parse_end, kDuration,
                    "Only up to this time; with +, counted from --from");
}

template <typename Parse>
auto parsed(const std::string& flag, const std::string& text, Parse parse) try {
  return parse(text);
} catch (const values::SyntaxError& error) {
  throw UsageError(fmt::format("{}={}: {}", flag, text, error.what()));
}

void add_conditions(Command& command, std::vector<values::ConditionFlag>& where) {
  const auto store = [&where](const std::string& text) {
    where.push_back(parsed("--where", text, values::parse_condition_flag));
  };
  command.options.push_back({"--where", "GLOB:CONDITION",
                             "Only calls whose values meet this, and what they call", store,
                             Option::Takes::kManyValues});
}

void add_output_and_run(Command& command, const std::shared_ptr<ReadRequest>& request,
                        const ReadAction& action) {
  command.add_text("-o,--output", "OUT", request->output, "Write here, not to stdout");
  command.add_choice(
      "--color", request->colour,
      {{"auto", Colour::kAuto}, {"always", Colour::kAlways}, {"never", Colour::kNever}},
      "By default, only on a terminal");
  add_filters(command, request->filters);
  command.run = [request, action] {
    Output out(request->output, request->colour);
    request->out = &out;
    const int status = action(*request, out);
    out.finish();
    request->own_share->say();
    return status;
  };
}

}  // namespace

Selection ReadRequest::open(const std::string& path) const {
  std::error_code missing;
  if (output != "-" &&
      std::filesystem::equivalent(path == "-" ? "/dev/stdin" : path, output, missing)) {
    throw Error(output + " is the input, and would be overwritten");
  }
  std::unique_ptr<Trace> trace = open_trace(path);
  if (own_share) trace->on_close = [share = own_share](const Trace& read) { share->add(read); };
  Selection selection(std::move(trace), filters);
  if (out != nullptr && filters.needs_values && selection.trace().has_values) out->keep_private();
  return selection;
}

ReadRequest ReadRequest::without_values() const {
  ReadRequest request = *this;
  request.filters.needs_values = false;
  return request;
}

void ReadRequest::open_each(const std::function<void(const Selection&)>& use) const {
  if (std::ranges::count(files, "-") > 1) throw UsageError("only one FILE can be stdin");
  std::optional<bool> timed;
  ReadRequest each = *this;
  each.filters.needs_a_thread = files.size() == 1;
  bool has_threads = filters.threads.empty();
  const auto add = [&](const std::string& path) {
    const Selection selection = each.open(path);
    has_threads |= !selection.threads().empty();
    const Trace& trace = selection.trace();
    if (timed.value_or(trace.has_durations) != trace.has_durations) {
      throw Error(fmt::format("cannot add up {} and {}: only one of them has durations", files[0],
                              trace.name));
    }
    timed = trace.has_durations;
    use(selection);
  };
  size_t left_out = 0;
  for (const std::string& path : files) {
    try {
      add(path);
    } catch (const MissingValue& missing) {
      if (++left_out == files.size()) throw;
      warn(fmt::format("{}; leaving that file out", missing.what()));
    }
  }
  if (!has_threads) {
    throw Error(
        fmt::format("--thread={} matches no thread in any of the files", filters.threads[0]));
  }
}

void add_filters(Command& command, Filters& filters) {
  command.add_choice("--names", filters.names,
                     {{"short", NameStyle::kShort}, {"full", NameStyle::kFull}},
                     "Full names have parameters and template arguments");
  command.add_choice("--time", filters.basis,
                     {{"wall", TimeBasis::kWall}, {"cpu", TimeBasis::kCpu}},
                     "With cpu, durations leave out the time that a thread was not running");
  const size_t first = command.options.size();
  command.add_list("--only", "GLOB,...", filters.only, "Only the functions with these names");
  command.add_list("--skip", "GLOB,...", filters.skip, "Not these functions; what they call stays");
  command.add_list("--under", "GLOB,...", filters.under, "Only these functions and what they call");
  add_conditions(command, filters.where);
  command.add_list("--source", "GLOB,...", filters.sources,
                   "Only functions defined in these files");
  command.add_list("--skip-source", "GLOB,...", filters.skipped_sources,
                   "Not functions defined in these files");
  command.add_list("--module", "GLOB,...", filters.modules,
                   "Only functions of these programs or libraries");
  command.add_value("--depth", "N", filters.depth, parse_positive, "a number above 0",
                    "Only the top N levels, counted from an --under match");
  command.add_value("--min", "DURATION", filters.min_ns, parse_duration, kDuration,
                    "Only calls that last this long");
  command.add_list("--thread", "ID|GLOB,...", filters.threads, "Only these threads");
  add_window(command, filters.window);
  for (size_t i = first; i < command.options.size(); i++) command.options[i].group = "Filters";
}

void make_reader(Command& command, const ReadAction& action, const std::string& input) {
  const auto request = std::make_shared<ReadRequest>();
  command.add_text(input, "", request->file, "A recording or a saved call log; - is stdin")
      .required = true;
  add_output_and_run(command, request, action);
}

void make_reader_of_many(Command& command, const ReadAction& action) {
  const auto request = std::make_shared<ReadRequest>();
  command
      .add_list("FILE", "", request->files,
                "Recordings or saved call logs, which are added up; - is stdin")
      .required = true;
  add_output_and_run(command, request, action);
}

void add_value_name(Command& command, const std::string& flag,
                    std::optional<values::Expression>& value, const std::string& help) {
  const auto store = [flag, &value](const std::string& text) {
    value = parsed(flag, text, values::parse_value);
  };
  command.options.push_back({flag, "NAME", help, store});
}

void add_row_format(Command& command, RowFormat& format) {
  using enum RowFormat;
  command.add_choice("--format", format, {{"table", kTable}, {"csv", kCsv}, {"json", kJson}},
                     "A table by default");
}

void LineLimit::add_to(Command& command, const std::string& what) {
  const auto parse = [](const std::string& text) {
    return text == "all" ? kAllLines : parse_positive(text);
  };
  command.add_value("--lines", "N|all", given_, parse, "a number above 0, or all",
                    fmt::format("{}; {} on a terminal, else all", what, kLinesOnTerminal));
}

size_t LineLimit::on(const Output& out) const {
  return given_.value_or(out.is_terminal() ? kLinesOnTerminal : kAllLines);
}

void LineLimit::note_cut(Output& out, const std::string& everything) const {
  if (given_) return;
  out.flush();
  say("this is an outline; --lines=all shows " + everything);
}

void refuse_terminal(const Output& out) {
  if (out.is_terminal()) throw UsageError("this is not for a terminal: give -o FILE");
}

}  // namespace ftrace::commands
