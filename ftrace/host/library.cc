// All that an instrumented shared library carries: it announces itself to the process's runtime.
// If there is none it loads one, but only when asked to trace, so it runs anywhere.

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "ftrace/abi/control.h"
#include "ftrace/base/bytes.h"
#include "ftrace/host/api.h"
#include "ftrace/host/this_module.h"
#include "ftrace/program/image.h"

// The driver links this in: where libftrace.so was when the library was built.
extern "C" [[gnu::visibility("hidden")]] const char ftrace_runtime_path[];

namespace ftrace {
namespace {

ModuleLink this_library;
std::atomic<const Services*> services;

struct Survey {
  const Services* services;
  const char* own_name;
};

int survey_module(dl_phdr_info* info, size_t /*size*/, void* result) {
  auto& survey = *static_cast<Survey*>(result);
  const Image image(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
  if (image.start() == address_of(__ehdr_start)) survey.own_name = info->dlpi_name;
  const std::string_view note = image.note(kNoteName, kControlBlockNote).value_or("");
  if (survey.services == nullptr && note.size() >= sizeof(int32_t)) {
    const auto* block =
        reinterpret_cast<const ControlBlock*>(note.data() + load<int32_t>(note.data()));
    if (block->ready != 0) survey.services = reinterpret_cast<const Services*>(block->services);
  }
  return survey.services != nullptr && survey.own_name != nullptr ? 1 : 0;
}

const Services* load_runtime() {
  constexpr int kHow = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  void* runtime = dlopen(ftrace_runtime_path, kHow);
  if (runtime == nullptr) runtime = dlopen("libftrace.so", kHow);
  void* start = runtime != nullptr ? dlsym(runtime, kLoadRuntime) : nullptr;
  if (start != nullptr) return reinterpret_cast<const Services* (*)()>(start)();
  dlerror();
  dprintf(STDERR_FILENO,
          "ftrace: cannot load %s, so a library runs untraced; add the folder of libftrace.so to "
          "LD_LIBRARY_PATH\n",
          ftrace_runtime_path);
  return nullptr;
}

const Services* refuse_static_host() {
  dprintf(STDERR_FILENO, "ftrace: a library that a static program loads runs untraced\n");
  return nullptr;
}

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"  // we are part of the implementation
#endif

[[gnu::constructor(1)]] void announce() {
  const char* flags = secure_getenv("FTRACE");
  find_services(flags != nullptr && *flags != '\0');
}

[[gnu::destructor(1)]] void withdraw() {
  if (const Services* runtime = services) runtime->remove_module(&this_library);
}

#pragma GCC diagnostic pop

}  // namespace

const Services* find_services(bool may_load) {
  if (services != nullptr) return services;
  const int saved_errno = errno;
  Survey survey = {};
  dl_iterate_phdr(survey_module, &survey);
  if (survey.services == nullptr && may_load) {
    // A library in a static program has a second libc, which knows of no module.
    survey.services = survey.own_name != nullptr ? load_runtime() : refuse_static_host();
  }
  if (survey.services != nullptr && services.exchange(survey.services) == nullptr) {
    this_library = describe_this_module(survey.own_name, false);
    survey.services->add_module(&this_library);
  }
  errno = saved_errno;
  return survey.services;
}

}  // namespace ftrace
