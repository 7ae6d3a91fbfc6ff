#include "tool/driver/compile_options.h"

#include "tool/assembler/function.h"

namespace ftrace::driver {
namespace {

// GCC gets these even when it only links, for that is when -flto generates code.
void add_gcc_sleds(const Job& job, Additions& additions) {
  add_wrapper(job, additions);
  // -fprofile is -pg without gprof's start-up files.
  system::append(additions.after, {"-fprofile", "-mfentry", "-minstrument-return=call",
                                   "-mfentry-name=" + std::string(assembler::kEntryHook)});
  // GCC refuses this in position-independent code, and under -flto the link decides which it is.
  if (job.request.is_position_dependent && !job.request.uses_lto) {
    additions.after.emplace_back("-mnop-mcount");
  }
}

// Passed around clang's own driver, these do not bring in XRay's runtime.
void add_clang_sleds(const Job& job, Additions& additions) {
  for (const char* option : {"-fxray-instrument", "-fxray-instruction-threshold=1"}) {
    system::append(additions.after, {"-Xclang", option});
  }
  // clang generates a module's code from its precompiled form, and ignores -fxray-instrument for
  // such an input. This gives each function the attribute that the option would have.
  if (job.request.has_module_source) {
    system::append(additions.after, {"-Xclang", "-default-function-attr", "-Xclang",
                                     "xray-instruction-threshold=1"});
  }
}

}  // namespace

void add_wrapper(const Job& job, Additions& additions) {
  const std::filesystem::path wrapper = job.installation.required("gcc/as");
  additions.before.insert(additions.before.begin(), "-B" + wrapper.parent_path().string() + "/");
}

void add_preprocessor_options(const Job& job, Additions& additions) {
  additions.before.emplace_back("-D__FTRACE__=1");
  // A folder with <ftrace.h> alone: ROOT/include may be /usr/include, or hold other headers.
  system::append(additions.after, {"-isystem", job.installation.path("include")});
}

// clang warns of each option that no input uses, which -Werror makes an error.
void add_compile_options(const Job& job, Additions& additions) {
  if (job.request.preprocesses) add_preprocessor_options(job, additions);
  if (job.family == Family::kGcc) {
    add_gcc_sleds(job, additions);
  } else if (!job.request.sources.empty()) {
    add_clang_sleds(job, additions);
  }
}

}  // namespace ftrace::driver
