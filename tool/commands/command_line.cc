// This is the only file that includes CLI11, which is slow to compile and to lint.

#include "tool/commands/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "tool/reader/io/messages.h"

namespace ftrace::commands {
namespace {

using reader::say;

CLI::Option* add_option(CLI::App& parser, const Option& option) {
  if (option.takes == Option::Takes::kNoValue) {
    return parser.add_flag_callback(
        option.names, [&option] { option.store(""); }, option.help);
  }
  if (option.takes == Option::Takes::kManyValues && !option.names.starts_with('-')) {
    return parser.add_option(option.names, option.help)
        ->expected(1, -1)
        ->allow_extra_args()
        ->each(option.store);
  }
  // A repeated flag does not use CLI11's vectors, which take brackets and commas apart.
  CLI::Option* added =
      parser.add_option_function<std::string>(option.names, option.store, option.help);
  return option.takes == Option::Takes::kManyValues ? added->trigger_on_parse()
                                                    : added->take_last();
}

void add_command(CLI::App& tool, const Command& command, int& status) {
  CLI::App& parser = *tool.add_subcommand(command.name, command.summary);
  parser.footer(command.note + (command.note.empty() ? "" : "\n\n") + "Examples:\n" +
                command.examples);
  parser.allow_extras(command.store_rest != nullptr);
  for (const Option& option : command.options) {
    add_option(parser, option)
        ->type_name(option.value_name)
        ->required(option.required)
        ->group(option.group);
  }
  parser.callback([&] {
    if (command.store_rest) command.store_rest(parser.remaining());
    status = command.run();
  });
}

int report_usage_error(const CLI::App& tool, const std::exception& error) {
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

// The parser must not see a program's arguments. Returns how many are left for it.
int take_program(std::span<const Command> commands, int argc, char** argv) {
  for (const Command& command : commands) {
    if (argc < 2 || argv[1] != command.name || !command.store_program) continue;
    char** const end = argv + argc;
    char** const first = std::find_if(argv + 2, end, [](std::string_view word) {
      return word == "--" || !word.starts_with('-');
    });
    command.store_program({first + (first != end && *first == std::string_view("--")), end});
    return static_cast<int>(first - argv);
  }
  return argc;
}

}  // namespace

int run_command_line(std::span<const Command> commands, int argc, char** argv) {
  // `ftrace help [COMMAND]` is `ftrace [COMMAND] --help`.
  char help[] = "--help";
  if (argc > 1 && argv[1] == std::string_view("help")) {
    argv[1] = argv[argc - 1];
    argv[argc - 1] = help;
  }
  const bool has_word = argc > 1 && argv[1][0] != '-';
  const bool is_known = has_word && std::ranges::count(commands, argv[1], &Command::name) != 0;
  // The parser would take a later word, such as a file called "run", for the command.
  if (has_word && !is_known) argc = 2;

  CLI::App tool("Traces programs, and reads what they recorded or logged.", "ftrace");
  tool.set_version_flag("--version", "ftrace " FTRACE_VERSION);
  tool.require_subcommand(1);
  int status = kExitSuccess;
  // To set up every command takes milliseconds, which would delay the program of `ftrace run`.
  for (const Command& command : commands) {
    if (!is_known || command.name == argv[1]) add_command(tool, command, status);
  }
  // The footer is set last, or the commands would inherit it.
  tool.footer(
      "Examples:\n"
      "  ftrace run --ftrace-record=run.ftrace -- git status\n"
      "  ./program --ftrace-record=run.ftrace\n"
      "  ftrace tree run.ftrace --lines=60\n"
      "  ftrace report run.ftrace\n"
      "  ftrace flame run.ftrace -o run.svg\n\n"
      "`ftrace COMMAND --help` gives a command's options.\n"
      "Exit status: 0 for success, 1 for a failure, 2 for a wrong command line.");

  try {
    tool.parse(take_program(commands, argc, argv), argv);
    return status;
  } catch (const CLI::Success& request) {
    return tool.exit(request);
  } catch (const CLI::ParseError& error) {
    return report_usage_error(tool, error);
  } catch (const UsageError& error) {
    return report_usage_error(tool, error);
  }
}

}  // namespace ftrace::commands
