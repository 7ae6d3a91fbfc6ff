// The fixture of the tests that start `ftrace view`, and a recording that has some of everything.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <random>

#include "test/reader/reader_test.h"

namespace ftrace::test {

// Three threads in many small blocks, with recursion, pauses, waits, markers, unwinds, a loss, and
// calls that never return. No two events of a thread are at the same time.
inline Recording random_recording(uint32_t seed, int blocks_per_thread = 40) {
  std::mt19937 random(seed);
  std::vector<std::pair<Events, BlockSpec>> blocks;
  uint64_t end = 0;
  for (uint32_t stream = 1; stream <= 3; stream++) {
    uint64_t now = random() % 5000;
    std::vector<recording::StackFrame> open;
    for (int sequence = 1; sequence <= blocks_per_thread; sequence++) {
      Events events(now);
      for (int i = 0; i < 400; i++) {
        const uint64_t pause = 1 + random() % (random() % 500 == 0 ? 100'000 : 60);
        now += pause;
        if (!open.empty() && (pause > 1000 || random() % 40 == 0)) {
          events.wait(
              {random() % pause / 4, random() % pause / 2, random() % pause / 4, random() % 3},
              now++);
        }
        const uint32_t dice = random() % 1000;
        if (dice < 15) {
          events.mark("request", {static_cast<int64_t>(random() % 1000)}, now);
        } else if (dice < 20 && open.size() > 2) {
          events.unwind(2, now);
          open.resize(open.size() - 2);
        } else if (dice == 20) {
          events.stack(
              {.reason = StackReason::kLoss, .omitted_at = 0, .omitted = 0, .lost_calls = 7}, open,
              now += 3000);
        } else if (open.size() < 1 + random() % 12) {
          const uint32_t function = kMain + (open.empty() ? 0 : 1 + random() % 6);
          events.enter(function, now);
          open.push_back({function, static_cast<uint32_t>(16 * (open.size() + 1)), now});
        } else {
          events.exit(now);
          open.pop_back();
        }
      }
      blocks.emplace_back(events, BlockSpec{stream, static_cast<uint64_t>(sequence)});
    }
    end = std::max(end, now + 100);
  }
  Recording recording({.end = {Ending::kExit, 0, end}});
  recording.measures_waits = true;
  for (const auto& [events, spec] : blocks) recording.events(events, spec);
  return recording;
}

class ViewTest : public ReaderTest {
 protected:
  // No test reads or writes the user's own cache.
  ViewTest() { setenv("XDG_CACHE_HOME", work.path("cache").c_str(), 1); }

  // Starts the viewer on the file "run", and returns its URL. Its stderr goes to the file "err".
  std::string serve(const std::string& flags = "--no-open", const Arguments& environment = {}) {
    server.reset();
    work.write("out", "");
    const std::string command = "exec '" + built_path("bin/ftrace") + "' view run " + flags;
    server = std::make_unique<Process>(Arguments{"bash", "-c", command + " >out 2>err"},
                                       Launch{work.directory(), environment});
    return lines_of(await_line("out")).at(0);
  }

  std::string await_line(const std::string& file) const {
    for (int i = 0; i < 12'000; i++, usleep(5000)) {
      std::string text = std::filesystem::exists(work.path(file)) ? work.read(file) : "";
      if (text.ends_with('\n')) return text;
    }
    throw std::runtime_error("no line came in " + file + "; " + work.read("err"));
  }

  // Records the example server, which has two threads and stalls once in 10,000 requests.
  void given_the_example_server(const Arguments& flags = {}) {
    Arguments command = {built_path("examples/server"), "20000", "--ftrace-record=run"};
    command.insert(command.end(), flags.begin(), flags.end());
    ASSERT_EQ(work.run(command).exit_code, 0);
  }

  std::unique_ptr<Process> server;
};

}  // namespace ftrace::test
