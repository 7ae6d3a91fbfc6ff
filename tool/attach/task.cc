#include "tool/attach/task.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <sstream>

namespace ftrace::attach {
namespace {

constexpr uint64_t kKernelThread = 0x200000;

std::string word(std::string_view text, int index) {
  constexpr std::string_view kSpace = " \t\n";
  for (;; index--) {
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    const std::string_view first = text.substr(0, text.find_first_of(kSpace));
    if (index == 0) return std::string(first);
    text.remove_prefix(first.size());
  }
}

uint64_t to_number(const std::string& text) { return strtoull(text.c_str(), nullptr, 10); }

}  // namespace

std::string Task::path(std::string_view name) const {
  return fmt::format("/proc/{0}/task/{0}/{1}", id_, name);
}

std::string Task::read(std::string_view name) const {
  std::ostringstream text;
  text << std::ifstream(path(name)).rdbuf();
  return text.str();
}

std::string Task::field(std::string_view file, std::string_view key) const {
  const std::string text = read(file);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const size_t colon = line.find(':');
    if (line.starts_with(key) && colon != line.npos && word(line.substr(0, colon), 0) == key) {
      return std::string(line.substr(colon + 1));
    }
  }
  return "";
}

uint64_t Task::status_number(std::string_view key, int column) const {
  return to_number(word(field("status", key), column));
}

// Numbered as in proc(5). The second field is the thread's name, which may hold any character.
std::string Task::stat_field(int number) const {
  const std::string stat = read("stat");
  return word(stat.substr(stat.rfind(')') + 1), number - 3);
}

char Task::state() const { return stat_field(3)[0]; }

bool Task::runs_user_code() const {
  constexpr uint64_t kExiting = 0x4;
  constexpr uint64_t kIoWorker = 0x10;
  const std::string flags = stat_field(9);
  return !flags.empty() && (to_number(flags) & (kExiting | kIoWorker | kKernelThread)) == 0;
}

bool Task::is_kernel_thread() const { return (to_number(stat_field(9)) & kKernelThread) != 0; }

bool Task::has_called_exec() const {
  constexpr uint64_t kOnlyForked = 0x40;
  const std::string flags = stat_field(9);
  return !flags.empty() && (to_number(flags) & kOnlyForked) == 0;
}

int Task::last_cpu() const { return to_number(stat_field(39)); }

pid_t Task::inner_id() const {
  const std::string ids = field("status", "NSpid");
  return ids.empty() ? id_ : to_number(ids.substr(ids.rfind('\t') + 1));
}

uint64_t Task::start_tick() const { return to_number(stat_field(22)); }

std::chrono::nanoseconds Task::age() const {
  using std::chrono::nanoseconds, std::chrono::seconds;
  timespec now = {};
  clock_gettime(CLOCK_BOOTTIME, &now);
  const nanoseconds tick = nanoseconds(seconds(1)) / sysconf(_SC_CLK_TCK);
  return seconds(now.tv_sec) + nanoseconds(now.tv_nsec) - tick * static_cast<int64_t>(start_tick());
}

uint64_t Task::faults_of_children() const { return to_number(stat_field(11)); }

}  // namespace ftrace::attach
