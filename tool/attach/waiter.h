// Every wait of the tool's goes through here, so that the program's output keeps flowing and a
// request to stop is heard.
#pragma once

#include <chrono>
#include <list>
#include <string>

#include "tool/attach/relay.h"
#include "tool/attach/signals.h"

namespace ftrace::attach {

using Clock = std::chrono::steady_clock;

// Prints a line on stderr.
void say(const std::string& message);

class Waiter {
 public:
  explicit Waiter(Signals& signals) : signals_(signals) {}

  Relay& add_relay(const Task& thread, int output) { return relays_.emplace_back(thread, output); }

  // Relays what is ready, or waits up to `time` for that, or for a thread or child of ours to stop.
  // Returns whether a signal asked us to stop.
  bool pause(std::chrono::nanoseconds time);

  bool is_stop_requested() const { return is_stop_requested_; }
  bool has_lost_output() const { return any_relay(&Relay::output_closed); }
  void stop_holding_back();
  // False if a further signal has cut that short.
  bool relay_the_rest();

 private:
  bool any_relay(bool (Relay::*is)() const) const;

  Signals& signals_;
  std::list<Relay> relays_;
  bool is_stop_requested_ = false;
};

// A wait for a process to be in a state to take a command. After a while the user is told.
class Patience {
 public:
  Patience(Waiter& waiter, pid_t pid, bool is_detaching)
      : waiter_(waiter), pid_(pid), is_detaching_(is_detaching) {}

  // Waits a little. Throws if told to give up.
  void pause();

 private:
  Waiter& waiter_;
  const pid_t pid_;
  const bool is_detaching_;
  const Clock::time_point start_ = Clock::now();
  bool has_told_ = false;
};

}  // namespace ftrace::attach
