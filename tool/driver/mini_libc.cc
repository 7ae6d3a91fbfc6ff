#include "tool/driver/mini_libc.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>
#include <stdexcept>

#include "tool/driver/link_options.h"

namespace ftrace::driver {
namespace {

namespace fs = std::filesystem;

// The path of one of the compiler's own files or of a library. Empty if it finds none.
std::string find_file(const Job& job, const std::string& name) {
  Words question = job.compiler.command;
  question.push_back("-print-file-name=" + name);
  const auto [status, answer] = system::run(question);
  std::string path = answer.substr(0, answer.find('\n'));
  return status == 0 && fs::path(path).is_absolute() ? path : "";
}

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

// The C driver compiles C++ too, when a file's name or -x says so.
bool compiles_cxx(const Job& job) {
  const auto is_cxx = [](const fs::path& source) {
    const fs::path suffix = source.extension();
    return suffix == ".cc" || suffix == ".cpp" || suffix == ".cxx" || suffix == ".C";
  };
  return job.compiler.language == Language::kCxx || has_argument(job, "c++") ||
         has_argument(job, "-xc++") || std::ranges::any_of(job.request.sources, is_cxx);
}

// What follows each `option` in the command, whether in the same word or in the next.
Words values_of(const Job& job, const std::string& option) {
  const Words& arguments = job.request.arguments;
  Words values;
  for (size_t i = 0; i < arguments.size(); i++) {
    if (arguments[i] == option && i + 1 < arguments.size()) {
      values.push_back(arguments[++i]);
    } else if (arguments[i].starts_with(option)) {
      values.push_back(arguments[i].substr(option.size()));
    }
  }
  return values;
}

// What a list of folders in the environment holds.
Words folders_in(const char* variable) {
  const char* value = getenv(variable);
  std::istringstream list(value ? value : "");
  Words folders;
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  return folders;
}

bool shows_system_headers(const Job& job) {
  Words folders;
  for (const char* option : {"-I", "-isystem", "-idirafter"})
    system::append(folders, values_of(job, option));
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    system::append(folders, folders_in(variable));
  return std::ranges::any_of(folders, [](const std::string& folder) {
    return folder.starts_with("/usr/include") || folder.starts_with("/usr/local/include");
  });
}

// configure asks whether a library is there by compiling and linking a call to it in one command,
// and then takes its header for granted. So a command that cannot see the system's headers does not
// get the system's libraries either. One that only links has had its headers already.
void refuse_libraries_without_headers(const Job& job) {
  if (job.request.sources.empty() || shows_system_headers(job)) return;
  Words folders = values_of(job, "-L");
  system::append(folders, folders_in("LIBRARY_PATH"));
  folders.push_back(job.installation.path("mini"));
  for (const std::string& name : values_of(job, "-l")) {
    const std::string file = name.starts_with(':') ? name.substr(1) : "lib" + name + ".a";
    const auto holds_it = [&](const fs::path& folder) {
      std::error_code error;
      return fs::exists(folder / file, error);
    };
    if (std::ranges::any_of(folders, holds_it)) continue;
    const fs::path folder = fs::path(find_file(job, file)).parent_path().lexically_normal();
    // The compiler's own libraries are deeper, or elsewhere.
    static const std::set<fs::path> kSystemFolders = {
        "/lib",     "/lib64",     "/lib/x86_64-linux-gnu",
        "/usr/lib", "/usr/lib64", "/usr/lib/x86_64-linux-gnu"};
    if (kSystemFolders.contains(folder) || (folder.empty() && holds_it("/usr/local/lib"))) {
      throw std::runtime_error(
          "--libc=mini hides -l" + name +
          " as it hides the system's headers; give -I/usr/include to use both");
    }
  }
}

// The compiler's support libraries come last. They hold C++'s exceptions, new and delete.
Words libraries(const Job& job) {
  Words group = {"-Wl,--start-group", "-Xlinker", job.installation.required("mini/libc.a")};
  // It holds more than mathematics, so it needs no -lm. Were it missing, -lm would find glibc's.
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
  if (compiles_cxx(job)) {
    folders.push_back(job.installation.required("mini/include/c++"));
    system::append(folders, cxx_header_folders(job));
  }
  folders.push_back(job.installation.required("mini/include"));
  folders.push_back(compiler_file(job, "include"));
  additions.after.emplace_back("-nostdinc");
  for (const std::string& folder : folders) system::append(additions.after, {"-isystem", folder});
  // Builds name this folder to reach other packages. As a system folder it stays behind ours, and
  // so does the one for this processor, where the kernel and some packages keep part of theirs.
  if (has_argument(job, "-I/usr/include") || has_argument(job, "/usr/include")) {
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
