// `ftrace export`.

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/view/export.h"

namespace ftrace::commands {

using namespace reader;

Command export_command() {
  Command command = {"export", "The trace in another viewer's format",
                     "  ftrace export run.ftrace --format=perfetto -o run.pftrace\n"
                     "  ftrace export run.ftrace --format=chrome --min=5us -o run.json"};
  using Exporter = void (*)(const Selection&, Output&);
  const auto exporter = std::make_shared<Exporter>();
  make_reader(command, [exporter](const ReadRequest& request, Output& out) {
    if (*exporter == export_perfetto || *exporter == export_pprof) refuse_terminal(out);
    (*exporter)(request.open(), out);
    return kExitSuccess;
  });
  command
      .add_choice("--format", *exporter,
                  {{"perfetto", export_perfetto},
                   {"chrome", export_chrome},
                   {"folded", export_folded},
                   {"pprof", export_pprof}},
                  "Perfetto's protobuf, Chrome's JSON, folded stacks, or pprof's profile")
      .required = true;
  return command;
}

}  // namespace ftrace::commands
