// `ftrace view`.

#include <unistd.h>

#include <csignal>
#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/view/serve/browser.h"
#include "tool/view/serve/one_file.h"
#include "tool/view/serve/server.h"

namespace ftrace::commands {
namespace {

using namespace reader;

struct ViewRequest : ReadRequest {
  std::optional<uint16_t> port;
  bool no_open = false;
};

std::optional<uint16_t> parse_port(const std::string& text) {
  const std::optional<uint64_t> port = text == "0" ? 0 : parse_positive(text);
  return port && *port <= UINT16_MAX ? std::optional<uint16_t>(*port) : std::nullopt;
}

void say_own_share(const Trace& trace) {
  OwnShare share;
  share.add(trace);
  share.say();
}

void write_page(const ViewRequest& request) {
  if (request.port) throw UsageError("-o writes a page that needs no server, so --port has no use");
  Output out(request.output);
  refuse_terminal(out);
  const Selection selection = request.open();
  if (selection.trace().has_values) out.keep_private();
  const view::OneFile page = view::make_one_file(view::Index(selection));
  out.write(page.html);
  out.finish();
  say_own_share(selection.trace());
  std::string cuts;
  if (page.grain_ns != 0)
    cuts = "only sums up the calls shorter than " + duration_text(page.grain_ns);
  if (page.values_from_ns > page.grain_ns) {
    cuts += fmt::format("{}has no values for calls shorter than {}", cuts.empty() ? "" : ", and ",
                        duration_text(page.values_from_ns));
  }
  if (cuts.empty()) return;
  say(fmt::format(
      "to fit in {} MB, the page {}; --from, --to and --thread leave room for more detail",
      view::kMaxPageBytes / 1'000'000, cuts));
}

void serve_page(const ViewRequest& request) {
  view::ServedFile file(request.file, [&] {
    Selection selection = request.open();
    progress::end();
    return selection;
  });
  view::serve(file, request.port.value_or(0), [&](const std::string& url, int port) {
    // These signals are the usual way to end, and there is nothing to save.
    for (const int stop : {SIGINT, SIGTERM}) std::signal(stop, [](int) { _exit(kExitSuccess); });
    Output out("-");
    out.print("{}\n", url);
    out.flush();
    say_own_share(*file.trace());
    view::explain_forwarding(port);
    if (isatty(STDERR_FILENO) != 0) say("Ctrl-C ends the viewer");
    if (!request.no_open) view::open_browser(url);
  });
}

}  // namespace

Command view_command() {
  Command command = {"view", "Explore a trace in the browser: timeline, flame graph and functions",
                     "  ftrace view run.ftrace\n"
                     "  ftrace view run.ftrace --from=2s --to=+50ms -o stall.html"};
  const auto request = std::make_shared<ViewRequest>();
  request->output.clear();
  request->own_share = nullptr;
  command.add_text("FILE", "", request->file, "A recording or a saved call log; - is stdin")
      .required = true;
  command.add_text("-o,--output", "PAGE.html", request->output,
                   "Write one page that needs no server");
  command.add_value("--port", "N", request->port, parse_port, "a port from 0 to 65535",
                    "Listen on this port of 127.0.0.1, not on any free one");
  command.add_flag("--no-open", request->no_open, "Only print the URL");
  add_filters(command, request->filters);
  command.run = [request] {
    request->output.empty() ? serve_page(*request) : write_page(*request);
    return kExitSuccess;
  };
  return command;
}

}  // namespace ftrace::commands
