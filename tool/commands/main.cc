// The `ftrace` tool: runs one command, and turns what it throws into a message and an exit status.

#include <new>

#include "tool/commands/command_line.h"
#include "tool/commands/commands.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/output.h"

int main(int argc, char** argv) {
  using namespace ftrace::commands;
  using ftrace::reader::say;
  try {
#define FTRACE_LIST_COMMAND(name) name##_command(),
    const Command commands[] = {FTRACE_COMMANDS(FTRACE_LIST_COMMAND)};
    return run_command_line(commands, argc, argv);
  } catch (const ftrace::reader::OutputClosed&) {
    return kExitSuccess;
  } catch (const std::bad_alloc&) {
    say("out of memory");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return kExitFailure;
}
