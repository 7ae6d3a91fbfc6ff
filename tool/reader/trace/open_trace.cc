#include "tool/reader/trace/open_trace.h"

#include <fmt/format.h>

#include "tool/reader/io/input_stream.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/trace/import_log.h"
#include "tool/reader/trace/load_recording.h"

namespace ftrace::reader {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMagic(recording::kMagic, sizeof recording::kMagic);

struct Mistake {
  std::string_view signature;
  std::string_view explanation;
};

constexpr std::string_view kUtf16 = "UTF-16 text: convert it with `iconv -f UTF-16 -t UTF-8`";
constexpr std::string_view kConverted = "a recording that was damaged by being copied as text";

// Files that people give by mistake.
constexpr Mistake kMistakes[] = {
    {"\177ELF", "an ELF file, not a recording: run the program with --ftrace-record=FILE"},
    {"\211FTRACE\r", kConverted},
    {"\302\211FTRACE", kConverted},
    {"\357\277\275FTRACE", kConverted},
    {"\377\376", kUtf16},
    {"\376\377", kUtf16},
    {"\3757zXZ\0"sv, "compressed with xz: use `xzcat FILE | ftrace COMMAND -`"},
    {"\050\265\057\375", "compressed with zstd: use `zstdcat FILE | ftrace COMMAND -`"},
    {"PERFILE2", "a file of perf's, not an ftrace recording"},
};

// Also if the file ends within the magic number.
bool begins_recording(std::string_view start) {
  return !start.empty() && kMagic.starts_with(start.substr(0, kMagic.size()));
}

bool is_plain_recording(const File& file) {
  char start[kMagic.size()];
  return file.is_regular() && begins_recording({start, file.read(0, start)});
}

void read_stream(const File& file, Trace& trace) {
  progress::begin(trace.name, 0);
  InputStream input(file);
  input.next();
  if (input.chunk().empty()) throw Error(trace.name + " is empty");
  for (const auto& [signature, explanation] : kMistakes) {
    if (input.chunk().starts_with(signature)) {
      throw Error(fmt::format("{} is {}", trace.name, explanation));
    }
  }
  if (!begins_recording(input.chunk())) return import_call_log(input, trace);

  auto copy = std::make_unique<Spool>();
  for (; !input.chunk().empty(); input.next()) copy->append(input.chunk());
  trace.file = std::move(copy);
  load_recording(trace);
}

}  // namespace

std::unique_ptr<Trace> open_trace(const std::string& path) {
  std::unique_ptr<File> file = File::open(path);
  auto trace = std::make_unique<Trace>();
  trace->name = file->name();
  if (is_plain_recording(*file)) {
    trace->file = std::move(file);
    load_recording(*trace);
  } else {
    read_stream(*file, *trace);
  }
  return trace;
}

}  // namespace ftrace::reader
