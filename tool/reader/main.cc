// The `ftrace` tool's command line. Each add_*_command function registers one subcommand.

#include <CLI/CLI.hpp>
#include <climits>
#include <filesystem>
#include <functional>
#include <memory>
#include <new>

#include "ftrace/format/units.h"
#include "tool/attach/attach.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/output.h"
#include "tool/reader/trace/open_trace.h"
#include "tool/reader/view/diff.h"
#include "tool/reader/view/export.h"
#include "tool/reader/view/flame.h"
#include "tool/reader/view/info.h"
#include "tool/reader/view/log.h"
#include "tool/reader/view/report.h"
#include "tool/reader/view/tree.h"

namespace ftrace::reader {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;
constexpr int kExitFlowsDiffer = 3;

constexpr size_t kTreeLinesOnTerminal = 100;

// What all the commands that read traces take.
struct Request {
  std::string file;
  std::string output = "-";
  Colour colour = Colour::kAuto;
  Filters filters;

  Selection open(const std::string& path) const {
    std::error_code missing;
    if (output != "-" &&
        std::filesystem::equivalent(path == "-" ? "/dev/stdin" : path, output, missing)) {
      throw Error(output + " is the input, and would be overwritten");
    }
    return {open_trace(path), filters};
  }
};

// `parse` returns nothing for a value that is not `expected`.
template <typename T, typename Parse>
CLI::Option* add_value(CLI::App& command, const std::string& flag, T& target, Parse parse,
                       const std::string& expected, const std::string& help) {
  const auto store = [=, &target](const std::string& text) {
    const auto value = parse(text);
    if (!value) throw CLI::ValidationError(flag, "\"" + text + "\" is not " + expected);
    target = *value;
  };
  return command.add_option_function<std::string>(flag, store, help)->take_last();
}

template <typename T>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, T& target,
                        const std::vector<std::pair<std::string, T>>& choices,
                        const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto parse = [choices](const std::string& text) -> std::optional<T> {
    for (const auto& [name, value] : choices) {
      if (name == CLI::detail::to_lower(text)) return value;
    }
    return std::nullopt;
  };
  return add_value(command, flag, target, parse, "one of " + names, help)->type_name(names);
}

std::optional<uint64_t> parse_positive(const std::string& text) {
  const std::optional<uint64_t> count = parse_count(text);
  return count > 0U ? count : std::nullopt;
}

void add_filters(CLI::App& command, Filters& filters) {
  const auto add_list = [&](const char* flag, std::vector<std::string>& lists, const char* help) {
    const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
    // Not CLI11's vectors, which take brackets and commas apart.
    const auto store = [&lists](const std::string& list) { lists.push_back(list); };
    return command.add_option_function<std::string>(flag, store, help)
        ->trigger_on_parse()
        ->check(not_empty)
        ->type_name("GLOB,...")
        ->group("Filters");
  };
  add_list("--only", filters.only, "Only the functions with these names");
  add_list("--skip", filters.skip, "Not these functions; what they call stays");
  add_list("--under", filters.under, "Only these functions and what they call");
  add_value(command, "--depth", filters.depth, parse_positive, "a number above 0",
            "Only the top N levels, counted from an --under match")
      ->type_name("N")
      ->group("Filters");
  add_value(command, "--min", filters.min_ns, parse_duration, "a duration such as 5us or 1.5ms",
            "Only calls that last this long")
      ->type_name("DURATION")
      ->group("Filters");
  add_list("--thread", filters.threads, "Only these threads")->type_name("ID|GLOB,...");
}

using Action = std::function<void(const Request&, Output&)>;

// `input` is what help calls the file.
CLI::App& add_reader(CLI::App& tool, const std::string& name, const std::string& summary,
                     const std::string& examples, const Action& action,
                     const std::string& input = "FILE") {
  CLI::App& command = *tool.add_subcommand(name, summary)->footer("Examples:\n" + examples);
  const auto request = std::make_shared<Request>();
  command.add_option(input, request->file, "A recording or a saved call log; - is stdin")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", request->output, "Write here, not to stdout")->type_name("OUT");
  add_choice(command, "--color", request->colour,
             {{"auto", Colour::kAuto}, {"always", Colour::kAlways}, {"never", Colour::kNever}},
             "By default, only on a terminal");
  add_filters(command, request->filters);
  command.callback([request, action] {
    Output out(request->output, request->colour);
    action(*request, out);
    out.finish();
  });
  return command;
}

void refuse_terminal(const Output& out) {
  if (out.is_terminal()) throw CLI::ValidationError("this is not for a terminal: give -o FILE");
}

void add_tree_command(CLI::App& tool) {
  const auto lines = std::make_shared<std::optional<size_t>>();
  const auto action = [lines](const Request& request, Output& out) {
    const size_t limit = lines->value_or(out.is_terminal() ? kTreeLinesOnTerminal : kAllLines);
    if (write_tree(request.open(request.file), limit, out) || lines->has_value()) return;
    out.flush();
    say("this is an outline; --lines=all shows the whole tree");
  };
  CLI::App& command = add_reader(tool, "tree", "The call tree of each thread, with durations",
                                 "  ftrace tree run.ftrace --lines=60\n"
                                 "  ftrace tree run.ftrace --under=parse_config --min=10us",
                                 action);
  const auto parse = [](const std::string& text) {
    return text == "all" ? kAllLines : parse_positive(text);
  };
  add_value(command, "--lines", *lines, parse, "a number above 0, or all",
            "The N most telling lines; 100 on a terminal, else all")
      ->type_name("N|all");
}

void add_report_command(CLI::App& tool) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App& command = add_reader(tool, "report", "Calls, time and percentiles for each function",
                                 "  ftrace report run.ftrace --sort=self | head\n"
                                 "  ./program --ftrace 2>&1 | ftrace report - --format=csv",
                                 [options](const Request& request, Output& out) {
                                   write_report(request.open(request.file), *options, out);
                                 });
  using enum ReportFormat;
  add_choice(command, "--format", options->format,
             {{"table", kTable}, {"csv", kCsv}, {"json", kJson}}, "A table by default");
  using enum ReportOrder;
  add_choice(command, "--sort", options->order,
             {{"total", kTotal},
              {"self", kSelf},
              {"calls", kCalls},
              {"p50", kP50},
              {"p99", kP99},
              {"max", kMax},
              {"name", kName}},
             "By total time by default");
}

void add_log_command(CLI::App& tool) {
  add_reader(
      tool, "log", "A line for each call, as --ftrace prints them",
      "  ftrace log run.ftrace | less\n"
      "  ftrace log run.ftrace --thread=worker --skip='std::*'",
      [](const Request& request, Output& out) { write_log(request.open(request.file), out); });
}

void add_flame_command(CLI::App& tool) {
  add_reader(tool, "flame", "A flame graph with zoom and search, as SVG",
             "  ftrace flame run.ftrace -o run.svg", [](const Request& request, Output& out) {
               refuse_terminal(out);
               write_flame(request.open(request.file), out);
             });
}

void add_export_command(CLI::App& tool) {
  using Exporter = void (*)(const Selection&, Output&);
  const auto exporter = std::make_shared<Exporter>();
  CLI::App& command = add_reader(tool, "export", "The trace in another viewer's format",
                                 "  ftrace export run.ftrace --format=perfetto -o run.pftrace\n"
                                 "  ftrace export run.ftrace --format=chrome --min=5us -o run.json",
                                 [exporter](const Request& request, Output& out) {
                                   if (*exporter == export_perfetto) refuse_terminal(out);
                                   (*exporter)(request.open(request.file), out);
                                 });
  add_choice(command, "--format", *exporter,
             {{"perfetto", export_perfetto}, {"chrome", export_chrome}, {"folded", export_folded}},
             "Perfetto's protobuf, Chrome's JSON, or folded stacks")
      ->required();
}

void add_diff_command(CLI::App& tool) {
  struct Options {
    std::string second;
    bool exit_code = false;
  };
  const auto options = std::make_shared<Options>();
  const auto action = [options](const Request& request, Output& out) {
    if (request.file == "-" && options->second == "-") {
      throw CLI::ValidationError("only one of A and B can be stdin");
    }
    const Selection a = request.open(request.file);
    if (!write_diff(a, request.open(options->second), out) || !options->exit_code) return;
    out.finish();
    throw CLI::RuntimeError(kExitFlowsDiffer);
  };
  CLI::App& command = add_reader(tool, "diff", "What changed between two runs, and where they part",
                                 "  ftrace diff before.ftrace after.ftrace\n"
                                 "  ftrace diff good.log bad.log --under=main",
                                 action, "A");
  command.add_option("B", options->second, "The one to compare it with")->required()->type_name("");
  command.add_flag("--exit-code", options->exit_code, "Exit with 3 if the call flows differ");
}

void add_info_command(CLI::App& tool) {
  add_reader(tool, "info", "Command line, processes, threads, clock, events, losses and ending",
             "  ftrace info run.ftrace", [](const Request& request, Output& out) {
               write_info(request.open(request.file), out);
             });
}

void add_attach_command(CLI::App& tool) {
  CLI::App& command =
      *tool.add_subcommand("attach", "Trace a running program, then leave it as it was");
  command.allow_extras()->footer(
      "The runtime's --ftrace-... flags say what to trace; with none, it is --ftrace.\n\n"
      "Examples:\n"
      "  ftrace attach 4711 --for=2s --ftrace-stats\n"
      "  ftrace attach 4711 --ftrace-record=run.ftrace --ftrace-slow=handle:2ms");
  const auto order = std::make_shared<attach::Order>();
  const auto parse_pid = [](const std::string& text) {
    const std::optional<uint64_t> pid = parse_positive(text);
    return pid <= uint64_t{INT_MAX} ? pid : std::nullopt;
  };
  add_value(command, "PID", order->pid, parse_pid, "a process id", "A program built with ftrace-cc")
      ->required()
      ->type_name("");
  add_value(command, "--for", order->duration_ns, parse_duration, "a duration such as 2s or 500ms",
            "Detach after this long, not at Ctrl-C")
      ->type_name("DURATION");
  command.callback([&command, order] {
    order->flags = command.remaining();
    for (const std::string& flag : order->flags) {
      if (flag.starts_with("--ftrace") || flag == "--strace") continue;
      throw CLI::ValidationError("\"" + flag + "\" is not a tracing flag");
    }
    throw CLI::RuntimeError(attach::run(*order));
  });
}

void describe(CLI::App& tool) {
  tool.set_version_flag("--version", "ftrace " FTRACE_VERSION);
  tool.require_subcommand(1);
  add_tree_command(tool);
  add_report_command(tool);
  add_log_command(tool);
  add_flame_command(tool);
  add_export_command(tool);
  add_diff_command(tool);
  add_info_command(tool);
  add_attach_command(tool);
  // Last, or the subcommands would inherit it.
  tool.footer(
      "Examples:\n"
      "  ./program --ftrace-record=run.ftrace\n"
      "  ftrace tree run.ftrace --lines=60\n"
      "  ftrace report run.ftrace\n"
      "  ftrace flame run.ftrace -o run.svg\n\n"
      "`ftrace COMMAND --help` gives a command's options.\n"
      "Exit status: 0 for success, 1 for a failure, 2 for a wrong command line.");
}

int report_usage_error(const CLI::App& tool, const CLI::ParseError& error) {
  if (!tool.get_subcommands().empty()) {
    say(fmt::format("{}; see `ftrace {} --help`", error.what(),
                    tool.get_subcommands().front()->get_name()));
  } else if (!tool.remaining().empty()) {
    say(fmt::format("\"{}\" is not a command; see `ftrace --help`", tool.remaining().front()));
  } else {
    std::cerr << tool.help();
  }
  return kExitUsage;
}

int run(int argc, char** argv) {
  CLI::App tool("Reads what a program built with ftrace-cc recorded or logged.", "ftrace");
  describe(tool);
  // `ftrace help [COMMAND]` is `ftrace [COMMAND] --help`.
  char help[] = "--help";
  if (argc > 1 && argv[1] == std::string_view("help")) {
    argv[1] = argv[argc - 1];
    argv[argc - 1] = help;
  }
  try {
    tool.parse(argc, argv);
    return 0;
  } catch (const CLI::RuntimeError& status) {
    return status.get_exit_code();
  } catch (const CLI::Success& request) {
    return tool.exit(request);
  } catch (const CLI::ParseError& error) {
    return report_usage_error(tool, error);
  }
}

}  // namespace
}  // namespace ftrace::reader

int main(int argc, char** argv) {
  using namespace ftrace::reader;
  try {
    return run(argc, argv);
  } catch (const OutputClosed&) {
    return 0;
  } catch (const std::bad_alloc&) {
    say("out of memory");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return kExitFailure;
}
