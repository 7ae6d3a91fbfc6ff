// Turns a set of flags into a session, whoever has given them. Use it inside run_session_work().
#pragma once

#include <string_view>

#include "ftrace/base/text.h"
#include "ftrace/session/session.h"

namespace ftrace {

struct Request {
  Origin origin;
  std::string_view flags;           // Each is ended by a NUL.
  std::string_view directory = {};  // Where relative paths start, if not in the current one.
  std::string_view console = {};    // A file to use in place of stderr.
};

// Makes a session with these options, and opens nothing. It is null after an error.
SessionRef parse_request(const Request& request, Text& error);

// Opens the session's outputs and adds it to the process, with tracing off. `replaced`, if given,
// is closed once the new session's files are open, so a session that is refused leaves it running.
bool start_session(Session& session, const Request& request, Text& error,
                   Session* replaced = nullptr);

}  // namespace ftrace
