// A private FIFO that the program writes to, relayed to one of the tool's own descriptors.
#pragma once

#include <poll.h>

#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tool/attach/task.h"
#include "tool/system/descriptor.h"

namespace ftrace::attach {

class Relay {
 public:
  // Makes the FIFO where `thread` can open it, whatever its user and root directory.
  Relay(const Task& thread, int output);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  // As the program sees it.
  const std::string& path() const { return path_; }
  // The folder that holds the FIFO, as the tool sees it.
  const std::filesystem::path& folder() const { return folder_; }
  bool output_closed() const { return output_closed_; }
  bool has_backlog() const { return !pending_.empty(); }

  // Whether the process has the FIFO open.
  bool is_open_in(const Task& thread) const;
  // The numbers that runtimes have sent among the lines (Children, in ftrace/abi/control.h).
  std::vector<pid_t> take_announcements() { return std::exchange(announced_, {}); }

  // From now on a warning about a module or a flag comes once, though many processes give it.
  void drop_repeated_warnings() { warnings_.emplace(); }

  // What to poll for, and what to do with the answers.
  std::array<pollfd, 2> interests() const;
  void serve(std::span<const pollfd, 2> answers);

  // A slow reader of our output blocks the program, as it would if the program wrote there itself.
  // After this call it no longer does: the rest is buffered in our memory.
  void stop_holding_back() { holds_back_ = false; }
  // Takes what is left in the FIFO, and removes it.
  void close_input();

 private:
  void remove_folder();
  void take_input();
  void sort_input(std::string_view bytes);
  void take_lines(std::string_view lines);
  void write_lines();

  const int output_;
  // The folder that holds ours, which stays reachable after the program ends.
  system::Descriptor parent_;
  std::filesystem::path folder_;
  std::string path_;
  system::Descriptor fifo_;
  std::string pending_;
  std::optional<std::string> announcement_;  // the one that is under way
  std::vector<pid_t> announced_;
  std::optional<std::set<std::string, std::less<>>> warnings_;
  bool holds_back_ = true;
  bool output_closed_ = false;
};

}  // namespace ftrace::attach
