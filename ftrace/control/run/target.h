// Looks at the file that an exec is about to run, to tell how the run can go on in it.
#pragma once

#include <string_view>

#include "ftrace/base/text.h"

namespace ftrace::run {

class Target {
 public:
  enum class Kind : uint8_t {
    kNone,     // The exec will fail, or the loader will only describe a program.
    kUnknown,  // The exec will fail, unless binfmt_misc has an interpreter for it.
    kPlain,    // It is linked dynamically, and has no runtime.
    kRebuilt,  // Its own runtime takes FTRACE_RUN.
    // Its own runtime takes only FTRACE: it is static, or of another release.
    kOwnRuntime,
    kUntraceable,
  };

  // It follows a script to its interpreter, and the loader to the program in `argv`, which may be
  // null.
  Target(std::string_view path, char* const* argv);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target() { unmap(); }

  Kind kind() const { return kind_; }
  std::string_view path() const { return path_.view(); }
  bool is_static() const { return is_static_; }
  // For kUntraceable. It completes "the file ...".
  const char* cause() const { return cause_; }
  // A library of its own that refuses to run unless it is the first to be loaded, or nothing.
  std::string_view first_library() const { return first_library_; }
  // For kOwnRuntime: whether its table of flags has this name.
  bool knows_flag(std::string_view name) const;

 private:
  // True if it is a script. Then `path_` is its interpreter.
  bool read_file();
  void read_program();
  void decline(const char* cause);
  void unmap();

  Kind kind_ = Kind::kNone;
  const char* cause_ = "";
  bool is_loader_ = false;
  bool is_static_ = false;
  std::string_view bytes_;
  std::string_view first_library_;
  Path path_;
};

}  // namespace ftrace::run
