// All that an instrumented shared library carries: it announces itself to the process's runtime.
// If there is none it loads one, but only when asked to trace, so it runs anywhere.

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "ftrace/abi/control.h"
#include "ftrace/base/bytes.h"
#include "ftrace/host/api.h"
#include "ftrace/host/code_note.h"
#include "ftrace/host/this_module.h"
#include "ftrace/program/image.h"

// The driver links this in: where libftrace.so was when the library was built.
extern "C" [[gnu::visibility("hidden")]] const char ftrace_runtime_path[];

extern "C" int ftrace_cxa_atexit(void (*function)(void*, int), void* argument,
                                 void* module) asm("__cxa_atexit");

// It is weak, because a libc may lack it. Such a libc cannot have loaded us with it either.
#pragma weak dlmopen

namespace ftrace {
namespace {

ModuleLink this_library;
std::atomic<const Services*> services;

struct Survey {
  const Services* services;
  const char* own_name;
  bool has_met_executable;  // This stays false in a link namespace from dlmopen.
};

const Services* services_in(const Image& image) {
  const std::string_view note = image.note(kNoteName, kControlBlockNote).value_or("");
  if (note.size() < sizeof(int32_t)) return nullptr;
  const auto* block =
      reinterpret_cast<const ControlBlock*>(note.data() + load<int32_t>(note.data()));
  return block->ready != 0 ? reinterpret_cast<const Services*>(block->services) : nullptr;
}

int survey_module(dl_phdr_info* info, size_t /*size*/, void* result) {
  auto& survey = *static_cast<Survey*>(result);
  const Image image(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
  if (image.start() == address_of(__ehdr_start)) survey.own_name = info->dlpi_name;
  survey.has_met_executable |= address_of(info->dlpi_phdr) == getauxval(AT_PHDR);
  if (survey.services == nullptr) survey.services = services_in(image);
  return survey.services != nullptr && survey.own_name != nullptr ? 1 : 0;
}

const Services* services_in_executable() {
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)),
                           getauxval(AT_PHNUM));
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_PHDR) {
      return services_in(Image(address_of(segments.data()) - segment.p_vaddr, segments));
    }
  }
  return nullptr;
}

// The one runtime goes beside the program's own libc.
const Services* load_runtime(bool has_own_libc) {
  const auto open = [&](const char* path) {
    constexpr int kHow = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    return has_own_libc ? dlmopen(LM_ID_BASE, path, kHow) : dlopen(path, kHow);
  };
  void* runtime = open(ftrace_runtime_path);
  if (runtime == nullptr) runtime = open("libftrace.so");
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
  const bool has_own_libc =
      survey.own_name != nullptr && !survey.has_met_executable && dlmopen != nullptr;
  if (has_own_libc) survey.services = services_in_executable();
  if (survey.services == nullptr && may_load) {
    // A library in a static program has a second libc, which knows of no module.
    survey.services =
        survey.own_name != nullptr ? load_runtime(has_own_libc) : refuse_static_host();
  }
  if (survey.services != nullptr && services.exchange(survey.services) == nullptr) {
    this_library = describe_this_module(survey.own_name, false);
    this_library.has_own_libc = has_own_libc;
    if (has_own_libc && survey.services->bytes > offsetof(Services, at_exit)) {
      ftrace_cxa_atexit(survey.services->at_exit, nullptr, nullptr);
    }
    survey.services->add_module(&this_library);
  }
  errno = saved_errno;
  return survey.services;
}

}  // namespace ftrace
