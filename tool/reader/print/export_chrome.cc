#include <fmt/compile.h>

#include <utility>

#include "tool/reader/io/text.h"
#include "tool/reader/print/export.h"
#include "tool/reader/print/timeline.h"

namespace ftrace::reader {
namespace {

// Room for an event's fields, apart from its name and arguments.
constexpr size_t kHeadRoom = 160;

std::string json_value(const MarkerValue& value) {
  if (value.kind == recording::MarkerArgument::kString) return json_string(value.text);
  if (value.kind == recording::MarkerArgument::kUnsigned) return std::to_string(value.number);
  return std::to_string(static_cast<int64_t>(value.number));
}

// Begin and end events, not complete ones: their order keeps calls with equal times nested.
class ChromeTimeline final : public Timeline {
 public:
  explicit ChromeTimeline(Output& out) : out_(out) {}

  void process(const Process& process) override {
    pid_ = tid_ = process.unique_id(process.pid);
    put_name("process_name", program_name(process));
  }

  void thread(const Thread& thread) override {
    pid_ = thread.process->unique_id(thread.process->pid);
    tid_ = thread.process->unique_id(thread.tid);
    put_name("thread_name", thread.name);
  }

  void begin(uint64_t time_ns, std::string_view name,
             const std::vector<NamedValue>& values) override {
    put('B', time_ns, name, values.empty() ? "" : R"(,"args":)" + json_object(values));
  }

  void end(uint64_t time_ns, std::string_view name, Exit exit) override {
    // Not as an argument of the end, which speedscope would then fail to pair with its beginning.
    if (exit == Exit::kUnfinished || is_imprecise(exit)) {
      const char* note = exit == Exit::kUnwound     ? "end not seen"
                         : exit == Exit::kSuspended ? "suspended"
                                                    : "unfinished";
      put('i', time_ns, fmt::format("{} [{}]", name, note), R"(,"s":"t")");
    }
    put('E', time_ns, name, "");
  }

  void instant(uint64_t time_ns, std::string_view name,
               std::span<const MarkerValue> arguments) override {
    std::string fields;
    for (size_t i = 0; i < arguments.size(); i++) {
      fields += fmt::format(R"({}"arg{}":{})", i == 0 ? "" : ",", i, json_value(arguments[i]));
    }
    put('i', time_ns, name, R"(,"s":"t","args":{)" + fields + "}");
  }

  // As asynchronous events, which a tool that adds up the calls' slices passes over.
  void wait(const Wait& wait, std::string_view name) override {
    const std::string id = fmt::format(R"(,"id":{})", tid_);
    if (wait.kind == WaitKind::kFaults) return put('n', wait.start_ns, name, id);
    put('b', wait.start_ns, name, id);
    put('e', wait.end_ns, name, id);
  }

 private:
  void put_name(std::string_view key, std::string_view name) {
    if (!name.empty()) put('M', 0, key, R"(,"args":{"name":)" + json_string(name) + "}");
  }

  void put(char phase, uint64_t time_ns, std::string_view name, std::string_view more_fields) {
    out_.write(std::exchange(separator_, ",\n"));
    out_.commit(fmt::format_to(
        out_.reserve(kHeadRoom),
        FMT_COMPILE(R"({{"ph":"{}","cat":"ftrace","pid":{},"tid":{},"ts":{}.{:03},"name":)"), phase,
        pid_, tid_, time_ns / 1000, time_ns % 1000));
    out_.write(json_string(name));
    out_.write(more_fields);
    out_.write("}");
  }

  Output& out_;
  std::string_view separator_ = "\n";
  uint32_t pid_ = 0;
  uint32_t tid_ = 0;
};

}  // namespace

void export_chrome(const Selection& selection, Output& out) {
  require_durations(selection.trace(), "--format=chrome");
  out.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
  ChromeTimeline timeline(out);
  play_timeline(selection, timeline, out);
  out.write("\n]}\n");
}

}  // namespace ftrace::reader
