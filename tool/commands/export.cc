// `ftrace export`.

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/print/export.h"

namespace ftrace::commands {

using namespace reader;

Command export_command() {
  Command command = {"export", "The trace in another viewer's format",
                     "  ftrace export run.ftrace --format=perfetto -o run.pftrace\n"
                     "  ftrace export run.ftrace --format=chrome --min=5us -o run.json"};
  enum class Format { kPerfetto, kChrome, kFolded, kPprof };
  using enum Format;
  const auto format = std::make_shared<Format>();
  const auto choice = std::make_shared<ValueChoice>();
  make_reader(command, [format, choice](const ReadRequest& request, Output& out) {
    const bool is_timeline = *format == kPerfetto || *format == kChrome;
    if (is_timeline && choice->by) {
      throw UsageError("--by is for folded and pprof; this format has every value of every call");
    }
    if (*format == kPerfetto || *format == kPprof) refuse_terminal(out);
    const Selection selection = request.without_values().open();
    if (choice->by || (is_timeline && selection.trace().has_values)) out.keep_private();
    if (*format == kPerfetto) export_perfetto(selection, out);
    if (*format == kChrome) export_chrome(selection, out);
    if (*format == kFolded) export_folded(selection, out, *choice);
    if (*format == kPprof) export_pprof(selection, out, *choice);
    return kExitSuccess;
  });
  add_value_name(command, "--by", choice->by,
                 "For folded and pprof: a frame for each of these values of a function");
  command
      .add_choice(
          "--format", *format,
          {{"perfetto", kPerfetto}, {"chrome", kChrome}, {"folded", kFolded}, {"pprof", kPprof}},
          "Perfetto's protobuf, Chrome's JSON, folded stacks, or pprof's profile")
      .required = true;
  return command;
}

}  // namespace ftrace::commands
