#include "tool/reader/io/messages.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "tool/reader/io/terminal.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kFirstUpdate = std::chrono::milliseconds(500);
constexpr auto kUpdatePeriod = std::chrono::milliseconds(100);

struct Job {
  bool active = false;
  bool showing = false;
  std::string name;
  uint64_t bytes = 0;
  uint64_t done = 0;
  Clock::time_point next_update;
};

// Each thread has its own job, so decoders on other threads never touch the line.
thread_local Job job;

// There is nowhere left to report a failure to.
void put(const std::string& text) { std::fputs(text.c_str(), stderr); }

void erase_progress() {
  if (job.showing) put("\r\x1b[K");
  job.showing = false;
}

}  // namespace

void throw_errno(const std::string& what) { throw Error(what + ": " + std::strerror(errno)); }

void say(std::string_view message) {
  erase_progress();
  put("ftrace: " + printable(message) + "\n");
}

void warn(std::string_view message) { say(fmt::format("warning: {}", message)); }

namespace progress {

void begin(std::string_view path, uint64_t bytes) {
  erase_progress();
  job = {.active = takes_escape_codes(fileno(stderr)),
         .name = printable(path.substr(path.rfind('/') + 1)),
         .bytes = bytes,
         .next_update = Clock::now() + kFirstUpdate};
}

void advance(uint64_t bytes) {
  job.done += bytes;
  if (!job.active || Clock::now() < job.next_update) return;
  job.next_update = Clock::now() + kUpdatePeriod;
  job.showing = true;
  const std::string amount =
      job.bytes != 0 ? fmt::format("{}%", std::min(job.done, job.bytes) * 100 / job.bytes)
                     : fmt::format("{} MiB", job.done >> 20);
  put(fmt::format("\rreading {:.60}: {}\x1b[K", job.name, amount));
}

void end() {
  erase_progress();
  job.active = false;
}

}  // namespace progress
}  // namespace ftrace::reader
