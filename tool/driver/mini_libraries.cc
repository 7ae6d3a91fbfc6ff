#include "tool/driver/mini_libraries.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>
#include <sstream>
#include <stdexcept>

namespace ftrace::driver {
namespace {

namespace fs = std::filesystem;

Words split(const std::string& text, char separator) {
  std::istringstream list(text);
  Words words;
  for (std::string word; std::getline(list, word, separator);) words.push_back(word);
  return words;
}

// What follows each `option`, whether in the same word or in the next.
Words values_of(const Words& arguments, const std::string& option) {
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

// The arguments with -Wl and -Xlinker unwrapped, and with -l and -L for their long forms.
Words linker_arguments(const Job& job) {
  Words words;
  for (const std::string& argument : job.request.arguments) {
    if (argument.starts_with("-Wl,")) {
      system::append(words, split(argument.substr(4), ','));
    } else if (argument != "-Xlinker") {
      words.push_back(argument);
    }
  }
  for (std::string& word : words) {
    const size_t equals = word.find('=');
    const std::string option = word.substr(0, equals);
    const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
    if (option == "--library") word = "-l" + value;
    if (option == "--library-path") word = "-L" + value;
  }
  return words;
}

// What a list of folders in the environment holds.
Words folders_in(const char* variable) {
  const char* value = getenv(variable);
  return split(value ? value : "", ':');
}

Words header_folders(const Job& job) {
  Words folders;
  for (const char* option : {"-I", "-isystem", "-idirafter"})
    system::append(folders, values_of(job.request.arguments, option));
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    system::append(folders, folders_in(variable));
  return folders;
}

bool is_usr_include(const fs::path& folder) {
  return (folder / "").lexically_normal() == "/usr/include/";
}

// The first letters of a name, less any "lib": libxml2 and libxml.a are both "xml".
std::string stem_of(const std::string& name) {
  std::string stem;
  for (const unsigned char c : name.substr(name.starts_with("lib") ? 3 : 0)) {
    if (!std::isalpha(c)) break;
    stem += std::tolower(c);
  }
  return stem;
}

// A package's include folder counts for the libraries that are named like it (openssl for -lssl),
// or like a file in it (libpq-fe.h for -lpq).
bool shows_headers_of(const fs::path& folder, const fs::path& root, const std::string& library) {
  const fs::path below = (folder / "").lexically_normal().lexically_relative(root);
  if (below == ".") return true;
  if (below.empty() || *below.begin() == "..") return false;
  const std::string wanted = stem_of(library);
  const auto is_alike = [&](const fs::path& name) {
    const std::string stem = stem_of(name);
    constexpr size_t kLeastPart = 3;
    if (std::min(stem.size(), wanted.size()) < kLeastPart) return stem == wanted;
    return stem.find(wanted) != std::string::npos || wanted.find(stem) != std::string::npos;
  };
  std::error_code error;
  return std::any_of(below.begin(), below.end(), is_alike) ||
         std::ranges::any_of(fs::directory_iterator(folder, error), [&](const auto& entry) {
           return stem_of(entry.path().filename()) == wanted;
         });
}

// Where the headers of a system library are. Empty for any other, such as the compiler's own.
fs::path headers_root(const Job& job, const std::string& file) {
  static const std::set<fs::path> kSystemFolders = {
      "/lib",     "/lib64",     "/lib/x86_64-linux-gnu",
      "/usr/lib", "/usr/lib64", "/usr/lib/x86_64-linux-gnu"};
  const fs::path folder = fs::path(find_file(job, file)).parent_path().lexically_normal();
  if (kSystemFolders.contains(folder)) return "/usr/include";
  std::error_code error;
  return folder.empty() && fs::exists("/usr/local/lib/" + file, error) ? "/usr/local/include" : "";
}

// A command that only links has had its headers already, unless it is one of CMake's probes.
bool may_be_a_probe(const Job& job) {
  return !job.request.sources.empty() ||
         std::ranges::any_of(job.request.arguments, [](const std::string& argument) {
           return argument.starts_with("-DCHECK_FUNCTION_EXISTS=");
         });
}

}  // namespace

std::string find_file(const Job& job, const std::string& name) {
  Words question = job.compiler.command;
  question.push_back("-print-file-name=" + name);
  const auto [status, answer] = system::run(question);
  std::string path = answer.substr(0, answer.find('\n'));
  return status == 0 && fs::path(path).is_absolute() ? path : "";
}

bool names_system_headers(const Job& job) {
  return std::ranges::any_of(header_folders(job), is_usr_include);
}

bool names_system_headers_by_isystem(const Job& job) {
  return std::ranges::any_of(values_of(job.request.arguments, "-isystem"), is_usr_include);
}

void refuse_libraries_without_headers(const Job& job) {
  if (!may_be_a_probe(job)) return;
  const Words arguments = linker_arguments(job);
  Words folders = values_of(arguments, "-L");
  system::append(folders, folders_in("LIBRARY_PATH"));
  folders.push_back(job.installation.path("mini"));
  for (const std::string& name : values_of(arguments, "-l")) {
    const std::string file = name.starts_with(':') ? name.substr(1) : "lib" + name + ".a";
    const auto holds_it = [&](const fs::path& folder) {
      std::error_code error;
      return fs::exists(folder / file, error);
    };
    if (std::ranges::any_of(folders, holds_it)) continue;
    const fs::path root = headers_root(job, file);
    if (root.empty()) continue;
    const auto shows_it = [&](const fs::path& each) { return shows_headers_of(each, root, file); };
    // The libraries after it may be those that it needs. A probe puts its own first.
    if (std::ranges::any_of(header_folders(job), shows_it)) return;
    throw std::runtime_error("--libc=mini hides -l" + name +
                             " as it hides the system's headers; give -I" + root.string() +
                             " to use both");
  }
}

}  // namespace ftrace::driver
