#include "tool/attach/waiter.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "tool/attach/seized_thread.h"
#include "tool/reader/io/text.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;

// How long a command may wait for a thread before we say so and a signal may call it off.
constexpr auto kPatience = 3s;
// Signals this close together are one request: `timeout` and a closing terminal send two.
constexpr auto kEchoTime = 500ms;

}  // namespace

// Our stderr may be closed, and that must not keep us from detaching, so errors are ignored.
void say(const std::string& message) {
  fprintf(stderr, "ftrace: %s\n", reader::printable(message).c_str());
}

bool Waiter::any_relay(bool (Relay::*is)() const) const {
  return std::any_of(relays_.begin(), relays_.end(), std::mem_fn(is));
}

void Waiter::stop_holding_back() {
  for (Relay& relay : relays_) relay.stop_holding_back();
}

bool Waiter::pause(std::chrono::nanoseconds time) {
  std::vector<pollfd> watched;
  for (const Relay& relay : relays_) {
    for (const pollfd& interest : relay.interests()) watched.push_back(interest);
  }
  watched.push_back({signals_.descriptor(), POLLIN, 0});
  const timespec timeout = {time / 1s, (time % 1s).count()};
  ppoll(watched.data(), watched.size(), &timeout, nullptr);
  std::span<const pollfd> answers = watched;
  for (Relay& relay : relays_) {
    relay.serve(answers.first<2>());
    answers = answers.subspan(2);
  }
  const bool asked = signals_.take_stop_request();
  if (asked) stop_holding_back();
  is_stop_requested_ |= asked;
  SeizedThread::release_stragglers();
  return asked;
}

// The program is free by now, so a further signal may end the wait for a reader that has stalled.
bool Waiter::relay_the_rest() {
  for (Relay& relay : relays_) relay.close_input();
  const Clock::time_point start = Clock::now();
  while (any_relay(&Relay::has_backlog)) {
    if (pause(50ms) && Clock::now() - start >= kEchoTime) return false;
  }
  return true;
}

void Patience::pause() {
  const bool asked = waiter_.pause(1ms);
  if (Clock::now() - start_ < kPatience) return;
  if (is_detaching_ ? asked : waiter_.is_stop_requested()) {
    throw std::runtime_error(fmt::format("gave up on process {}, which is {} traced", pid_,
                                         is_detaching_ ? "still" : "not"));
  }
  if (!std::exchange(has_told_, true)) {
    say(fmt::format("waiting for process {} to run; Ctrl-C gives up", pid_));
  }
}

}  // namespace ftrace::attach
