// How `ftrace run` reaches the runtime in each program of a tree of processes.
//
// A program is started with two more variables at the end of its environment: LD_PRELOAD, which
// ends with libftrace.so, and FTRACE_RUN. The runtime takes both out before any constructor runs,
// and puts them back for each exec. An executable whose own runtime does that has an ELF note with
// the name kNoteName and the type kNote, whose descriptor is its uint32 kVersion. It needs no
// libftrace.so, which stays idle if it is preloaded all the same.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ftrace::run {

// Increase this with any change to FTRACE_RUN or to the memory that the processes share.
inline constexpr uint32_t kVersion = 2;
inline constexpr uint32_t kNote = 2;

// The tool and the libftrace.so beside it are of one release, so the rest may change freely.

struct Order {
  const char* tool;  // Both paths are absolute.
  const char* library;
  // XDG_CACHE_HOME and DEBUGINFOD_URLS for the whole run, as entries of an environment.
  const char* cache_variable;
  const char* servers_variable;
  const char* flags;  // Each is ended by a NUL.
  size_t flags_bytes;
  int log_fd;  // The tool's descriptor that --ftrace-out names, or -1.
  char message[2048];
};

enum class Answer : uint32_t {
  kReady,     // The calling process's next exec begins the run.
  kHelped,    // The flags only asked for help, which has been printed.
  kBadFlags,  // For these two, `message` says why.
  kFailed,
};

// libftrace.so exports an `Answer (Order*)` under this name.
inline constexpr char kPrepare[] = "ftrace_prepare_run";

}  // namespace ftrace::run
