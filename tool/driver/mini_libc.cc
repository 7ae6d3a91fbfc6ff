#include "tool/driver/mini_libc.h"

#include <algorithm>
#include <stdexcept>

#include "tool/driver/link_options.h"
#include "tool/driver/mini_libraries.h"

namespace ftrace::driver {
namespace {

namespace fs = std::filesystem;

std::string compiler_file(const Job& job, const std::string& name) {
  std::string path = find_file(job, name);
  if (path.empty())
    throw std::runtime_error("the compiler does not know where its " + name + " is");
  return path;
}

// The folders that the compiler searches for C++'s headers, from the list that it prints under -v.
Words searched_folders(const Job& job, const std::string& option) {
  Words question = {"/bin/sh", "-c", "\"$@\" -xc++ -E -v " + option + " /dev/null 2>&1", "sh"};
  system::append(question, job.compiler.command);
  const std::string answer = system::run(question).output;
  Words folders;
  for (size_t at = answer.find("\n /"); at != std::string::npos; at = answer.find("\n /", at + 1)) {
    const std::string line = answer.substr(at + 2, answer.find('\n', at + 1) - (at + 2));
    if (std::error_code error; fs::is_directory(line, error)) folders.push_back(line);
  }
  return folders;
}

// The C++ library's are those that -nostdinc++ takes away, whatever they are called.
Words cxx_header_folders(const Job& job) {
  Words folders = searched_folders(job, "");
  for (const std::string& other : searched_folders(job, "-nostdinc++")) std::erase(folders, other);
  return folders;
}

bool has_argument(const Job& job, const std::string& wanted) {
  return std::ranges::count(job.request.arguments, wanted) != 0;
}

// The compiler's support libraries come last. They hold C++'s exceptions, new and delete.
Words libraries(const Job& job) {
  Words group = {"-Wl,--start-group", "-Xlinker", job.installation.required("mini/libc.a")};
  // libm.a holds more than mathematics, so it is linked even without -lm. Were it missing, -lm
  // would find glibc's.
  if (has_argument(job, "-lm") || fs::exists(job.installation.path("mini/libm.a"))) {
    system::append(group, {"-Xlinker", job.installation.required("mini/libm.a")});
  }
  if (job.compiler.language == Language::kCxx) group.emplace_back("-lstdc++");
  system::append(group, {"-lgcc", "-lgcc_eh", "-Wl,--end-group"});
  return group;
}

}  // namespace

void add_mini_libc_headers(const Job& job, Additions& additions) {
  Words folders;
  // The C driver compiles C++ too, when a file's name or -x says so.
  if (job.compiler.language == Language::kCxx || job.request.has_cxx_source) {
    folders.push_back(job.installation.required("mini/include/c++"));
    system::append(folders, cxx_header_folders(job));
  }
  folders.push_back(job.installation.required("mini/include"));
  folders.push_back(compiler_file(job, "include"));
  additions.after.emplace_back("-nostdinc");
  // The command's own system folders come before ours, unless glibc's is among them.
  Words& place = names_system_headers_by_isystem(job) ? additions.before : additions.after;
  for (const std::string& folder : folders) system::append(place, {"-isystem", folder});
  // Builds name this folder to reach other packages. As a system folder it stays behind ours, and
  // so does the one for this processor, where the kernel and some packages keep part of theirs.
  if (names_system_headers(job)) {
    system::append(additions.after,
                   {"-idirafter", "/usr/include/x86_64-linux-gnu", "-idirafter", "/usr/include"});
  }
}

void add_mini_link_options(const Job& job, Additions& additions) {
  const Request& request = job.request;
  if (request.link_kind == LinkKind::kLibrary) {
    throw std::runtime_error(
        "--libc=mini makes static programs, so it cannot be used with -shared");
  }
  refuse_libraries_without_headers(job);
  // Our folder comes first, so -lc, -lm and -lpthread never mean glibc's.
  system::append(additions.before,
                 {"-L" + job.installation.path("mini"), "-Wl,--gc-sections,--eh-frame-hdr"});
  add_compact_layout(job, additions);
  system::append(additions.after, {"-static", "-nostdlib"});
  // clang takes this for granted, and warns of it.
  if (job.family == Family::kGcc) additions.after.emplace_back("-no-pie");
  if (request.links_start_files) {
    system::append(additions.before, {"-Xlinker", job.installation.required("mini/crt.o")});
    add_runtime(job, "mini", additions);
  }
  if (request.links_libc) system::append(additions.after, libraries(job));
}

}  // namespace ftrace::driver
