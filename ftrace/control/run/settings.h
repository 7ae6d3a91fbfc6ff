// What each program of a run is told by the one before it, and its spelling in FTRACE_RUN.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <string_view>

#include "ftrace/base/text.h"

namespace ftrace::run {

inline constexpr std::string_view kSettingsVariable = "FTRACE_RUN=";
inline constexpr std::string_view kPreloadVariable = "LD_PRELOAD=";
// The tabs tell the run's own FTRACE from one that the user has set.
inline constexpr std::string_view kOurFlagsPrefix = "FTRACE=\t\t";

// A file that every process of the run has open under one high number, which is closed on exec
// unless the run follows it.
struct SharedFile {
  // Keeps a copy of `source`. `how` has the flags with which it would be opened again.
  void adopt(int source, int how);
  // In a new program. If the descriptor has been closed on the way, it opens that of `root`.
  void receive(uint32_t root) const;

  bool is_at(int descriptor) const;
  // The program may have closed it, or put a file of its own at its number.
  bool is_open() const { return fd != 0 && is_at(static_cast<int>(fd)); }
  // A descriptor with O_PATH only leads to its file, and keeps no reader waiting.
  bool is_held() const { return (flags & O_PATH) == 0 && is_open(); }
  void set_inherited(bool is_inherited) const;
  // Whoever opens a regular file again has an offset of their own, so every writer must append.
  void make_appending() const;
  // Opens it again through its number in a process, or with a `pid` of 0 in this one. The result is
  // negative if that is not this file.
  int open_through(uint32_t pid, int how) const;

  uint64_t fd;  // 0 if there is none.
  uint64_t flags;
  uint64_t device;
  uint64_t inode;
};

enum class Role : uint64_t {
  kFirst,  // The first program. It creates or replaces the output files.
  kRoot,   // A later program in the first one's process.
  kDescendant,
};

struct Settings {
  enum File : uint8_t {
    kBoard,
    kConsole,  // The stderr of `ftrace run`.
    kLog,      // A descriptor of `ftrace run` that --ftrace-out has named.
    kLibrary,  // libftrace.so, if LD_PRELOAD cannot spell its path.
    // For a program that may not open these itself, as after a change of user.
    kLogFile,
    kRecording,
    kFiles,
  };

  // False if the text is damaged, or is from another version. The views point into it.
  bool parse(std::string_view text);
  void describe(Text& out) const;
  size_t most_bytes() const {
    return 2048 + tool.size() + library.size() + cache_variable.size() + servers_variable.size() +
           flags.size();
  }

  Role role;
  uint64_t root_pid;
  uint64_t user;  // The effective user of `ftrace run`, who owns the cache.
  SharedFile files[kFiles];
  std::string_view tool;
  std::string_view library;  // As LD_PRELOAD has it.
  // The entries of the environment that say where plans are kept, and where names come from.
  std::string_view cache_variable;
  std::string_view servers_variable;
  std::string_view flags;  // As in FTRACE.
};

}  // namespace ftrace::run
