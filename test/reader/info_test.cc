// `ftrace info`.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using Info = ReaderTest;

TEST_F(Info, SaysWhatRanAndHowItEnded) {
  Recording recording({.end = {Ending::kExit, 3, 2000}, .command = {"./server", "a b", "it's"}});
  recording.header.origin_realtime_ns = 86'400'000'000'000;
  recording.events(two_requests().mark("done", {}, 1000));
  recording.process({.serial = 2, .forked_from = 1, .end = {Ending::kUnknown, 0, 0}});
  given(recording);
  EXPECT_EQ(output("info"), R"(file:       run
format:     recording, version 1, x86-64, )" +
                                std::to_string(recording.size()) + R"( bytes
command:    ./server 'a b' 'it'\''s'
flags:      --ftrace-record=run
ended:      exited with status 3
started:    1970-01-02 00:00:00 UTC
duration:   2.00us
clock:      monotonic
kept:       all calls
processes:  2
threads:    1
calls:      7
markers:    1
events:     15
unfinished: 0 calls
lost:       0 calls

process 100 (child of 1): ./server 'a b' 'it'\''s'
  exited with status 3
  thread 100 "server": 7 calls

process 200 (forked from 100): ./server --port 80
  no end recorded (killed, as by SIGKILL, or still running)

module /gone/server, build id 1234
)");
}

}  // namespace
}  // namespace ftrace::test
