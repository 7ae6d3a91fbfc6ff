#include "ftrace/host/api.h"

#include "ftrace/arch/cpu.h"

using ftrace::find_services;
using ftrace::Services;

int ftrace_configure(const char* flags) {
  const Services* services = find_services(true);
  return services != nullptr ? services->configure(flags) : -1;
}

int ftrace_start() {
  const Services* services = find_services(true);
  return services != nullptr ? services->start() : -1;
}

int ftrace_stop() {
  const Services* services = find_services(false);
  return services != nullptr ? services->stop() : 0;
}

int ftrace_snapshot(const char* path) {
  const Services* services = find_services(true);
  return services != nullptr ? services->snapshot(path) : -1;
}

int ftrace_set_handler(ftrace_handler handler, void* context) {
  const Services* services = find_services(true);
  return services != nullptr ? services->set_handler(handler, context) : -1;
}

void ftrace_mark_(const char* name, unsigned kinds, uint64_t a, uint64_t b, uint64_t c,
                  uint64_t d) {
  const uint64_t values[] = {a, b, c, d};
  const auto stack_pointer =
      ftrace::arch::as_seen_by_stub(reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()));
  if (const Services* services = find_services(false))
    services->mark(name, kinds, values, stack_pointer);
}
