#include "ftrace/control/request.h"

#include "ftrace/base/host.h"
#include "ftrace/control/flags.h"
#include "ftrace/session/controller.h"

namespace ftrace {
namespace {

bool shares_a_file(Session& session, const Session* replaced, Text& error) {
  for (const SessionRef& other : Sessions()) {
    const OutputFile* file = &*other != replaced ? session.file_shared_with(*other) : nullptr;
    if (file == nullptr) continue;
    error << "another trace of this process is writing " << Escaped{file->path()};
    return true;
  }
  return false;
}

}  // namespace

SessionRef parse_request(const Request& request, Text& error) {
  if (Registry::is_abandoned()) {
    error << "the program has written over the tracer's memory";
    return {};
  }
  SessionRef session = Session::create(request.origin, request.flags);
  if (!session) {
    error << kNoMemoryToTrace;
    return {};
  }
  Options& options = session->trace().options;
  // FTRACE reaches programs on either libc, so --strace is no error there.
  const bool has_strace = host.has_strace || request.origin == Origin::kEnvironment;
  if (!parse_options(session->trace().flags, has_strace, options, error)) return {};
  const bool is_late = request.origin == Origin::kAttach || request.origin == Origin::kProgram;
  if (is_late && (options.off || options.help)) {
    error << "--ftrace-off and --ftrace-help are for a program's own command line";
    return {};
  }
  const bool wants_something = request.origin == Origin::kAttach ||
                               (request.origin == Origin::kProgram && !Controller::has_handler());
  if (wants_something && !options.has_output) options.has_output = options.log_calls = true;
  return session;
}

bool start_session(Session& session, const Request& request, Text& error, Session* replaced) {
  char buffer[kPathBytes];
  const std::optional<Inheritance>& inherited = session.options().inherited;
  const std::string_view directory =
      inherited ? inherited_directory(*inherited, buffer) : request.directory;
  if (!session.open(directory, request.console, error) || shares_a_file(session, replaced, error)) {
    session.discard_new_files();
    return false;
  }
  if (replaced != nullptr) close_session(*replaced);
  if (!session.begin(error)) return false;
  if (Controller().add(session)) return true;
  error << "the process has " << kMaxTraces << " traces already";
  return false;
}

}  // namespace ftrace
