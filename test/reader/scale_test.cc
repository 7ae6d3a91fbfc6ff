// Traces at the edge of the usual size, and traces that change while they are read.

#include <functional>

#include "test/reader/reader_test.h"
#include "tool/reader/print/log.h"
#include "tool/reader/trace/load_recording.h"

namespace ftrace::test {
namespace {

using Scale = ReaderTest;

constexpr uint32_t kMillion = 1'000'000;

// `functions` take turns.
Events descent(const std::vector<uint32_t>& functions) {
  Events events;
  for (uint32_t i = 0; i < kMillion; i++) events.enter(functions[i % functions.size()], i);
  for (uint32_t i = 0; i < kMillion; i++) events.exit(kMillion + i);
  return events;
}

TEST_F(Scale, RecursionAMillionDeepFoldsToALine) {
  given(descent({kParse}));
  EXPECT_THAT(rows(), ElementsAre(testing::StartsWith("parse,1000000,1999999,1999999,")));
  EXPECT_THAT(lines_of(output("tree")),
              ElementsAre(testing::_, testing::_,
                          testing::EndsWith("1000000  parse  [recursive, 1000000 deep]")));
  EXPECT_EQ(lines_of(output("export", {"--format=folded"})).size(), 512U);
  EXPECT_THAT(shell("ftrace log run | tail -1").out, testing::EndsWith(" [999999] parse\n"));
}

TEST_F(Scale, MutualRecursionAMillionDeepIsCutForDrawingWithAWarning) {
  given(descent({kParse, kLookup}));
  const Outcome folded = ftrace("export", {"--format=folded"});
  EXPECT_EQ(lines_of(folded.out).size(), 1024U);
  EXPECT_THAT(folded.out, testing::EndsWith(";parse;(other calls) 1997953\n"));
  EXPECT_THAT(folded.err, HasSubstr("1024 levels"));
  EXPECT_THAT(output("tree", {"--lines=10"}), HasSubstr("lookup  [+999992 calls, 2.00ms]\n"));
}

TEST_F(Scale, AHundredThousandThreadsWithAFunctionEach) {
  constexpr uint32_t kCount = 100'000;
  ModuleSpec module = {.names = {}};
  for (uint32_t i = 1; i <= kCount; i++) module.names.push_back("f" + std::to_string(i));
  Recording recording({}, module);
  for (uint32_t i = 1; i <= kCount; i++)
    recording.events(Events(i).call(i, i, 2 * i), {.stream = i});
  given(recording);
  EXPECT_EQ(rows().size(), kCount);
  EXPECT_EQ(logged().back(), "f100000");
  EXPECT_THAT(output("tree", {"--lines=60"}), HasSubstr("... and 99990 more threads"));
  EXPECT_EQ(shell("ftrace flame run | grep -c '^<g data-name'").out, "20000\n");
  EXPECT_THAT(shell("ftrace log run | ftrace diff run -").out, HasSubstr("flows are the same"));
}

TEST_F(Scale, MemoryDoesNotGrowWithTheNumberOfCalls) {
  constexpr uint64_t kCallsPerBlock = 8000;
  Events block;
  for (uint64_t i = 0; i < kCallsPerBlock; i++) block.call(kParse, 3 * i, 3 * i + 2);
  Recording recording;
  for (uint64_t sequence = 1; sequence <= 1000; sequence++) {
    recording.events(block, {.sequence = sequence});
  }
  given(recording);
  // The file alone is 64 MB.
  for (const char* command : {"report", "tree", "info", "flame"}) {
    EXPECT_THAT(shell(std::string("ulimit -d 16000; ftrace ") + command + " run").out,
                HasSubstr("8000000"))
        << command;
  }
}

// A file whose writer advances by one step for every so many reads.
class ChangingFile final : public reader::ByteStore {
 public:
  using Writer = std::function<Recording(uint64_t step)>;

  ChangingFile(Writer writer, uint64_t reads_per_step, uint64_t first_read)
      : writer_(std::move(writer)), reads_per_step_(reads_per_step), reads_(first_read) {}

  uint64_t size() const override { return writer_(reads_ / reads_per_step_).size(); }

  size_t read(uint64_t offset, std::span<char> out) const override {
    return writer_(reads_++ / reads_per_step_).bytes().copy(out.data(), out.size(), offset);
  }

 private:
  Writer writer_;
  uint64_t reads_per_step_;
  mutable uint64_t reads_;
};

class RunningProgram : public ReaderTest {
 protected:
  static constexpr uint64_t kCallsPerBlock = 3;

  // Block `sequence` once call number `step` is made. Call N is at time N, inside main.
  static Events block_at(uint64_t sequence, uint64_t step, bool in_ring) {
    const uint64_t first = (sequence - 1) * kCallsPerBlock;
    Events events(first);
    if (in_ring) events.stack(StackReason::kCheckpoint, {{kMain, 16, 0}}, first);
    if (!in_ring && sequence == 1) events.enter(kMain, 0);
    for (uint64_t call = first; call < first + kCallsPerBlock && call <= step; call++) {
      events.call(kParse, call, call);
    }
    return events.raw(std::string(80 - events.bytes().size(), '\0'));
  }

  static Recording plain(uint64_t step) {
    const uint64_t newest = step / kCallsPerBlock + 1;
    Recording recording({.end = {Ending::kUnknown, 0, 0}});
    recording.events(block_at(newest, step, false), {.sequence = newest, .live = true});
    for (uint64_t sequence = 1; sequence < newest; sequence++) {
      recording.events(block_at(sequence, step, false), {.sequence = sequence});
    }
    return recording;
  }

  static Recording ring(uint64_t step) {
    constexpr uint64_t kBlocks = 4;
    const uint64_t newest = step / kCallsPerBlock + 1;
    Recording recording({.end = {Ending::kUnknown, 0, 0}});
    for (uint64_t slot = 0; slot < kBlocks; slot++) {
      const uint64_t sequence = newest - (newest - slot) % kBlocks;
      recording.events(block_at(sequence, step, true), {.sequence = sequence, .live = true});
    }
    return recording;
  }

  // Whenever the reader starts and however fast the writer is, the log is main and then calls at
  // consecutive times.
  void expect_unbroken_logs(const ChangingFile::Writer& writer) {
    for (uint64_t reads_per_step = 2; reads_per_step <= 7; reads_per_step++) {
      for (uint64_t first_read = 100; first_read < 130; first_read++) {
        auto trace = std::make_unique<reader::Trace>();
        trace->file = std::make_unique<ChangingFile>(writer, reads_per_step, first_read);
        load_recording(*trace);
        reader::Output out(work.path("log"));
        write_log({std::move(trace), {}}, out);
        out.finish();
        expect_unbroken(lines_of(work.read("log")));
      }
    }
  }

  static uint64_t time_of(std::string line) {
    std::erase(line, '\'');
    return std::stoul(line.substr(kTidEnd));
  }

  static void expect_unbroken(const Lines& log) {
    ASSERT_GE(log.size(), 1U);
    EXPECT_EQ(log[0].substr(kIndentStart), "main");
    for (size_t i = 1; i < log.size(); i++) {
      EXPECT_EQ(log[i].substr(kIndentStart), "  parse");
      ASSERT_EQ(time_of(log[i]), time_of(log[1]) + i - 1);
    }
  }
};

TEST_F(RunningProgram, ARecordingReadsWithNoCallMissingOrDoubled) { expect_unbroken_logs(plain); }

TEST_F(RunningProgram, ARingReadsWithNoCallMissingOrDoubled) { expect_unbroken_logs(ring); }

}  // namespace
}  // namespace ftrace::test
