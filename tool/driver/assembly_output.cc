#include "tool/driver/assembly_output.h"

#include <unistd.h>

#include <utility>

#include "tool/assembler/rewrite.h"
#include "tool/driver/vocabulary.h"
#include "tool/system/files.h"

namespace ftrace::driver {
namespace {

namespace fs = std::filesystem;

}  // namespace

AssemblyOutput::AssemblyOutput(Request& request) {
  if (!request.output_index) {
    for (const std::string& source : request.sources) {
      files_.push_back(fs::path(source).filename().replace_extension(".s"));
    }
    return;
  }
  std::string& output = request.arguments[*request.output_index];
  if (output == "-" || output == "/dev/null") return;
  if (is_stream(output)) {
    stream_ = std::exchange(output, std::string("-"));
  } else {
    files_.push_back(output);
  }
}

void AssemblyOutput::produce(const Words& command) const {
  const auto [status, output] = system::run(command);
  const std::string printed = assembler::add_sleds(output).value_or(output);
  if (stream_.empty() || stream_ == "/dev/stdout") {
    system::write_all(STDOUT_FILENO, printed, "the standard output");
  } else {
    system::write_file(stream_, printed);
  }
  // Of several sources, some may have compiled though the command failed.
  for (const std::string& file : files_) {
    if (!fs::is_regular_file(file)) continue;
    if (const auto rewritten = assembler::add_sleds(system::read_file(file))) {
      system::write_file(file, *rewritten);
    }
  }
  system::exit_as(status);
}

}  // namespace ftrace::driver
