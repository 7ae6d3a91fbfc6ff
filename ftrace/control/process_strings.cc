#include "ftrace/control/process_strings.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/process_status.h"
#include "ftrace/base/system.h"
#include "ftrace/control/command_line.h"

namespace ftrace {
namespace {

// From the lowest string to the end of the highest. It is empty if they do not lie side by side.
std::string_view area_of(std::span<char* const> strings) {
  const char* start = strings.empty() ? nullptr : strings[0];
  const char* end = start;
  size_t bytes = 0;
  for (const char* string : strings) {
    const size_t size = std::string_view(string).size() + 1;
    start = std::min(start, string);
    end = std::max(end, string + size);
    bytes += size;
  }
  return {start, start + bytes == end ? bytes : 0};
}

// PR_SET_MM_MAP needs no privilege. It replaces all the bounds that the kernel keeps, so the rest
// are read first.
bool tell_kernel(const ProcessStatus& status, const char* arguments, const char* variables,
                 const char* end) {
  prctl_mm_map bounds = {};
  bounds.start_code = status[ProcessStatus::kCodeStart];
  bounds.end_code = status[ProcessStatus::kCodeEnd];
  bounds.start_data = status[ProcessStatus::kDataStart];
  bounds.end_data = status[ProcessStatus::kDataEnd];
  bounds.start_brk = status[ProcessStatus::kHeapStart];
  bounds.brk = sys::call(SYS_brk, 0);
  bounds.start_stack = status[ProcessStatus::kStackStart];
  bounds.arg_start = address_of(arguments);
  bounds.arg_end = bounds.env_start = address_of(variables);
  bounds.env_end = address_of(end);
  bounds.exe_fd = UINT32_MAX;
  return sys::call(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &bounds, sizeof bounds, 0) == 0;
}

}  // namespace

void save_command(std::span<char* const> argv) {
  [[gnu::section(".bss.anonymous")]] static char copy[Host::kLongestCommand];
  host.command = {copy, store_text(copy, head(area_of(argv), sizeof copy))};
}

void close_gaps(std::span<char*> argv, std::span<char* const> arguments, char** environment) {
  const ProcessStatus status(0);
  const std::string_view old = area_of(argv);
  if (old.empty() || address_of(old.end()) != status[ProcessStatus::kArgumentsEnd]) return;
  // If the loader was run by hand, its own arguments come first.
  const std::string_view loaders(
      reinterpret_cast<const char*>(status[ProcessStatus::kArgumentsStart]), old.begin());

  size_t bytes = loaders.size() + old.size();
  for (char** slot = environment; *slot != nullptr; slot++) {
    bytes += std::string_view(*slot).size() + 1;
  }
  // The kernel shows these strings in /proc only if they lie in anonymous memory.
  const long memory = sys::call(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory < 0) return;
  char* const start = reinterpret_cast<char*>(memory);

  // The first round copies the strings, and the second points at the copies.
  for (const bool is_accepted : {false, true}) {
    char* end = store_text(start, loaders);
    const auto place = [&](char*& slot) {
      char* const copy = end;
      end = store_text(copy, slot) + 1;
      if (is_accepted) slot = copy;
    };
    for (char*& slot : argv) {
      const bool is_ours = &slot >= arguments.data() &&
                           &slot < arguments.data() + arguments.size() &&
                           is_runtime_flag(slot, host.has_strace);
      if (!is_ours) place(slot);
    }
    const char* const variables = end;
    for (char** slot = environment; *slot != nullptr; slot++) place(*slot);
    if (!is_accepted && !tell_kernel(status, start, variables, end)) {
      sys::call(SYS_munmap, start, bytes);
      return;
    }
  }
}

}  // namespace ftrace
