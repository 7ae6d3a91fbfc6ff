#include "tool/attach/sandbox.h"

#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>

#include <cstdlib>

#include "ftrace/format/seccomp_filter.h"
#include "tool/attach/link_map.h"

namespace ftrace::attach {
namespace {

// The capability counts only in the first user namespace, which maps every id to itself.
bool can_read_filters(const Task& tool) {
  const uint64_t rights = strtoull(tool.field("status", "CapEff").c_str(), nullptr, 16);
  return (rights >> CAP_SYS_ADMIN & 1) != 0 && tool.status_number("Seccomp") == 0 &&
         tool.read("uid_map").find("4294967295") != std::string::npos;
}

}  // namespace

void check_sandbox(const Task& thread) {
  const uint64_t mode = thread.status_number("Seccomp");
  if (mode == SECCOMP_MODE_STRICT) throw Unfit("it is in seccomp's strict mode");
  const Task tool(getpid());
  if (mode == SECCOMP_MODE_DISABLED || can_read_filters(tool)) return;
  // A container's filter binds the tool too, and fails what it forbids.
  const uint64_t own_filters = tool.status_number("Seccomp_filters");
  if (own_filters != 0 && own_filters == thread.status_number("Seccomp_filters")) return;
  throw Unfit(
      "it has a seccomp filter, which might kill it for the runtime's system calls; reading the "
      "filter takes root, outside any container");
}

void check_filters(const SeizedThread& thread) {
  std::vector<sock_filter> filter(BPF_MAXINSNS);
  for (long index = 0;; index++) {
    const long steps = ptrace(PTRACE_SECCOMP_GET_FILTER, thread.task().id(), index, filter.data());
    if (steps < 0) return;
    if (const char* call = first_lethal_call(std::span(filter).first(steps), false)) {
      throw Unfit(
          fmt::format("its seccomp filter may kill it for {}, which the runtime calls", call));
    }
  }
}

}  // namespace ftrace::attach
