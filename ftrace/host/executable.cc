#include "ftrace/host/executable.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/command_line.h"
#include "ftrace/control/services.h"
#include "ftrace/control/startup.h"
#include "ftrace/host/api.h"
#include "ftrace/host/this_module.h"
#include "ftrace/plans/value_plans.h"
#include "ftrace/session/plan_hooks.h"

namespace ftrace {
namespace {

uint64_t auxiliary_value(char** environment, uint64_t type) {
  while (*environment != nullptr) environment++;
  // Each variable that has been removed leaves another null.
  while (*environment == nullptr) environment++;
  for (auto* entry = reinterpret_cast<Elf64_auxv_t*>(environment); entry->a_type != AT_NULL;
       entry++) {
    if (entry->a_type == type) return entry->a_un.a_val;
  }
  return 0;
}

}  // namespace

const Services* find_services(bool /*may_load*/) { return &runtime_services; }

size_t take_flags(std::span<char*> argv, char** environment, bool has_strace) {
  if (!has_runtime_flag(argv, has_strace) || auxiliary_value(environment, AT_SECURE) != 0) return 0;
  return move_flags_to_front(argv, has_strace);
}

void start_executable(std::span<char* const> arguments, char** argv, char** environment) {
  static ModuleLink link;
  link =
      describe_this_module(reinterpret_cast<char*>(auxiliary_value(environment, AT_EXECFN)), true);
  host.vdso = reinterpret_cast<Elf64_Ehdr*>(auxiliary_value(environment, AT_SYSINFO_EHDR));
  host.main_stack_top = address_of(argv - 1);
  const bool is_secure = auxiliary_value(environment, AT_SECURE) != 0;
  if (!is_secure && find_value_plan == nullptr)
    plans::connect_values({nullptr, nullptr, environment, nullptr, ftrace_runtime_path, nullptr});
  char** end = argv;
  while (*end != nullptr) end++;
  start_runtime({{argv, end}, arguments, environment, is_secure}, &link);
}

void cover_flags(char** argv, size_t flags) {
  for (size_t i = 0; i < flags; i++) argv[i] = argv[flags];
}

}  // namespace ftrace
