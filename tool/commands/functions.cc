// `ftrace functions`.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "ftrace/format/names/short_name.h"
#include "tool/commands/commands.h"
#include "tool/planner/module_file.h"
#include "tool/planner/refusal.h"
#include "tool/planner/survey.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/output.h"
#include "tool/reader/io/text.h"
#include "tool/reader/program/names.h"

namespace ftrace::commands {
namespace {

using namespace reader;
using planner::SurveyedFunction;
using Functions = std::vector<SurveyedFunction>;

constexpr const char* kTracedWords[] = {"full", "entry", "no"};

struct Order {
  std::string path;
  std::string output = "-";
  bool is_json = false;
};

// As a trace has it.
std::string name_of(const SurveyedFunction& function, const std::string& module) {
  if (function.symbol.empty()) return printable(fmt::format("{}+{:#x}", module, function.address));
  char name[kMaxNameBytes];
  return readable_name({name, short_name(function.symbol, name)});
}

void write_json(const Functions& functions, const std::string& module, Output& out) {
  const char* separator = "\n";
  out.write("[");
  for (const SurveyedFunction& function : functions) {
    out.print(
        R"({}  {{"function": {}, "traced": "{}", "reason": {}, "symbol": {}, "address": {}}})",
        std::exchange(separator, ",\n"), json_string(name_of(function, module)),
        kTracedWords[function.traced],
        function.reason != nullptr ? json_string(function.reason) : "null",
        !function.symbol.empty() ? json_string(printable(function.symbol)) : "null",
        function.address);
  }
  out.write("\n]\n");
}

void write_table(const Functions& functions, const std::string& module, Output& out) {
  out.write(" address  traced  function\n");
  for (const SurveyedFunction& function : functions) {
    out.print("{:8x}  {:6}  {}{}\n", function.address, kTracedWords[function.traced],
              name_of(function, module),
              function.reason != nullptr ? fmt::format("  ({})", function.reason) : "");
  }
  const auto count = [&](SurveyedFunction::Traced traced) {
    return std::ranges::count(functions, traced, &SurveyedFunction::traced);
  };
  out.print("\n{}: {} in full, {} with the entry only, {} not traced\n",
            counted(functions.size(), "function"), count(SurveyedFunction::kFull),
            count(SurveyedFunction::kEntry), count(SurveyedFunction::kNo));
}

int list_functions(const Order& order) {
  planner::ModuleFile file(order.path);
  std::vector<planner::Symbol> symbols;
  Functions functions;
  try {
    const planner::ElfModule module(file.bytes());
    const bool is_stripped =
        file.read_symbols(module, symbols) == planner::ModuleFile::Names::kExported;
    functions = survey(module, symbols);
    if (is_stripped) {
      say(order.path +
          " is stripped; for all its names, install its debug file or set DEBUGINFOD_URLS");
    }
  } catch (const planner::Refusal& refusal) {
    throw Error(order.path + " " + refusal.what());
  }
  Output out(order.output);
  const std::string module = std::filesystem::canonical(order.path).filename();
  (order.is_json ? write_json : write_table)(functions, module, out);
  out.finish();
  return kExitSuccess;
}

}  // namespace

Command functions_command() {
  Command command = {"functions", "What can be traced in a binary, rebuilt or not, and why not",
                     "  ftrace functions /usr/bin/python3\n"
                     "  ftrace functions ./server --format=json"};
  const auto order = std::make_shared<Order>();
  command.add_text("BINARY", "", order->path, "An executable or a shared library").required = true;
  command.add_choice("--format", order->is_json, {{"table", false}, {"json", true}},
                     "A table by default");
  command.add_text("-o,--output", "FILE", order->output, "Write here, not to stdout");
  command.run = [order] { return list_functions(*order); };
  return command;
}

}  // namespace ftrace::commands
