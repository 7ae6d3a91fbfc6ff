#include "tool/driver/link_options.h"

#include <cstdlib>
#include <sstream>

#include "ftrace/abi/sled_table.h"
#include "tool/driver/string_object.h"
#include "tool/driver/toolchain.h"
#include "tool/linker/table_names.h"
#include "tool/system/files.h"

namespace ftrace::driver {
namespace {

// Unlike a plain argument, this is not subject to -x; unlike -Wl, it is not split at commas.
void pass_to_linker(const std::string& argument, Additions& additions) {
  system::append(additions.before, {"-Xlinker", argument});
}

// In a host with no runtime, a library loads it from this path when asked to trace. And the
// runtime looks for the tool in the same installation.
void add_runtime_path(const Job& job, Additions& additions) {
  const std::string object =
      make_string_object("ftrace_runtime_path", job.installation.path("libftrace.so"));
  additions.temporary_input = system::descriptor_path(system::memory_file(object));
  pass_to_linker(additions.temporary_input, additions);
}

// Link-time optimisation makes objects that the wrapper never sees, and drops unused code itself.
void wrap_mold(const Job& job, const std::string& mold, Additions& additions) {
  if (mold.empty() || job.request.uses_lto) return;
  const std::filesystem::path wrapper = job.installation.required("mold/ld");
  setenv(linker::kLinkerVariable, mold.c_str(), 1);
  // `mold -run` would take the wrapper's place too.
  if (mold == system::environment("MOLD_PATH")) unsetenv("LD_PRELOAD");
  additions.before.insert(additions.before.begin(), "-B" + wrapper.parent_path().string() + "/");
  if (job.family == Family::kClang) {
    additions.after.push_back("--ld-path=" + wrapper.string());
  } else if (!job.request.linker.empty()) {
    additions.after.emplace_back("-fuse-ld=mold");
  }
}

// Lets --gc-sections drop functions though the tables list them: tables_begin.S tells how. lld does
// so unaided, and may put an archive's members after the last object.
void add_table_bounds(const Job& job, Additions& additions) {
  const Request& request = job.request;
  const bool collects_garbage = request.collects_garbage || request.libc == Libc::kMini;
  if (!collects_garbage || request.has_linker_script) return;
  const FoundLinker linker = find_linker(job);
  if (linker.kind == Linker::kMold) return wrap_mold(job, linker.path, additions);
  if (linker.kind == Linker::kOther) return;
  additions.before.insert(additions.before.begin(),
                          {"-Xlinker", job.installation.required("tables_begin.o")});
  system::append(additions.last, {"-Xlinker", job.installation.required("tables_end.o"),
                                  "-Wl,--wrap=__start_ftrace_sleds,--wrap=__stop_ftrace_sleds",
                                  "-Wl,-u,ftrace_tables_begin,-u,ftrace_tables_end"});
}

}  // namespace

void add_runtime(const Job& job, const std::string& kind, Additions& additions) {
  // The dynamic one defines some of the libc's names weakly. Were it first, the linker would not
  // look for them in the user's archives.
  system::append(kind.starts_with("dynamic") ? additions.after : additions.before,
                 {"-Xlinker", job.installation.required(kind + ".o")});
  // The compiler would expand an @FILE itself, and keep only its first word for the linker.
  for (const std::string& option :
       system::split_words(system::read_file(job.installation.required(kind + ".args")))) {
    pass_to_linker(option, additions);
  }
  add_runtime_path(job, additions);
  add_table_bounds(job, additions);
}

void add_compact_layout(const Job& job, Additions& additions) {
  additions.before.emplace_back("-Wl,-z,norelro");
  // The others do so unasked, and gold does not know the first word.
  if (find_linker(job).kind == Linker::kBfd) {
    additions.before.emplace_back("-Wl,-z,noseparate-code,-z,common-page-size=64");
  }
}

void add_partial_link_options(const Job& job, Additions& additions) {
  if (find_linker(job).kind != Linker::kBfd) return;
  pass_to_linker(std::string("--unique=") + kSledSection, additions);
}

void add_system_link_options(const Job& job, Additions& additions) {
  const Request& request = job.request;
  // The runtime is started by the libc, once in each module.
  if (!request.links_libc) return;
  if (request.link_kind == LinkKind::kLibrary) {
    add_runtime(job, "library", additions);
  } else if (request.links_start_files) {
    const char* kind = request.link_kind == LinkKind::kStatic ? "static" : "dynamic";
    add_runtime(job, kind + runtime_variant(job), additions);
    // GCC leaves the index of the unwind tables out of a static program, and fibers need it.
    if (request.link_kind == LinkKind::kStatic) additions.before.emplace_back("-Wl,--eh-frame-hdr");
  }
}

void forget_dependency(const std::string& dependency_file, const std::string& input) {
  if (!std::filesystem::is_regular_file(dependency_file)) return;
  std::istringstream lines(system::read_file(dependency_file));
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    // mold lists them all on one line.
    const size_t at = (line + ' ').find(' ' + input + ' ');
    if (at != std::string::npos && line.find(':') < at) line.erase(at, 1 + input.size());
    if (line.find(input) == std::string::npos) kept += line + '\n';
  }
  system::write_file(dependency_file, kept);
}

}  // namespace ftrace::driver
