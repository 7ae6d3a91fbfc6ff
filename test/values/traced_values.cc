#include "test/values/traced_values.h"

#include <sstream>
#include <stdexcept>

namespace ftrace::test {

TracedValues trace_values(const Workspace& space, const std::string& program,
                          const Arguments& flags) {
  const Outcome outcome =
      space.run(Arguments{built_path("bin/ftrace"), "run", "--ftrace-out=log"} + flags +
                    Arguments{"--", program},
                {.environment = {"XDG_CACHE_HOME=" + space.path("cache"), "DEBUGINFOD_URLS="}});
  if (outcome.exit_code != 0) throw std::runtime_error(program + " has failed: " + outcome.err);
  TracedValues traced = {{}, {}, outcome.out};
  std::istringstream log(space.read("log"));
  for (std::string kind, number, text;
       log >> kind >> number >> number >> number >> number && std::getline(log >> std::ws, text);) {
    traced.calls.push_back(text);
  }
  std::istringstream errors(outcome.err);
  for (std::string line; std::getline(errors, line);)
    traced.messages.push_back(line.substr(line.starts_with("ftrace: ") ? 8 : 0));
  return traced;
}

}  // namespace ftrace::test
