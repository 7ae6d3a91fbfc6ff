#include "tool/linker/input_copies.h"

#include <ar.h>
#include <elf.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <system_error>

#include "tool/system/files.h"

namespace ftrace::linker {
namespace {

namespace fs = std::filesystem;
using system::Words;

constexpr std::string_view kThinMagic = "!<thin>\n";

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool is_object_or_archive(const std::string& path) {
  if (!is_file(path)) return false;
  Elf64_Ehdr header = {};
  std::ifstream(path).read(reinterpret_cast<char*>(&header), sizeof header);
  const std::string_view magic(reinterpret_cast<char*>(header.e_ident), SARMAG);
  return magic.starts_with(ELFMAG) ? header.e_type == ET_REL
                                   : magic == ARMAG || magic == kThinMagic;
}

// The file that -l`name` means, or "".
std::string find_library(const std::string& name, const Words& folders, bool is_static) {
  Words names = {name.starts_with(':') ? name.substr(1) : "lib" + name + ".a"};
  if (!name.starts_with(':') && !is_static) names.insert(names.begin(), "lib" + name + ".so");
  for (const fs::path folder : folders) {
    for (const std::string& each : names) {
      if (is_file(folder / each)) return folder / each;
    }
  }
  return "";
}

// Joins -L and -l to their values.
Words joined(const Words& arguments) {
  Words words;
  for (const std::string& argument : arguments) {
    if (!words.empty() && (words.back() == "-L" || words.back() == "-l")) {
      words.back() += argument;
    } else {
      words.push_back(argument);
    }
  }
  return words;
}

// Whether -l means only archives, as the options go by.
class StaticState {
 public:
  bool is_static() const { return states_.back(); }

  void note(std::string_view option) {
    if (option.starts_with("--")) option.remove_prefix(1);
    if (option == "-Bstatic" || option == "-static" || option == "-dn") states_.back() = true;
    if (option == "-Bdynamic" || option == "-dy") states_.back() = false;
    if (option == "-push-state") states_.push_back(is_static());
    if (option == "-pop-state" && states_.size() > 1) states_.pop_back();
  }

 private:
  std::vector<bool> states_ = {false};
};

}  // namespace

InputCopies::InputCopies() {
  std::error_code error;
  const fs::path temporary = fs::temp_directory_path(error);
  std::string pattern = (error ? "/tmp" : temporary) / "ftrace-link-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
  folder_ = pattern;
}

InputCopies::~InputCopies() {
  std::error_code error;
  fs::remove_all(folder_, error);
}

// It keeps its name, which --exclude-libs may go by.
std::string InputCopies::write(const fs::path& name, std::string_view contents) {
  const fs::path folder = folder_ / std::to_string(files_++);
  fs::create_directory(folder);
  system::write_file(folder / name.filename(), contents);
  return folder / name.filename();
}

std::string InputCopies::write_arguments(const Words& arguments, const std::string& stand_in) {
  return copies_[stand_in] = write("arguments", system::join_words(arguments));
}

Words InputCopies::substitute(const Words& arguments) {
  Words words = joined(arguments);
  Words folders;
  for (const std::string& word : words) {
    if (word.starts_with("-L")) folders.push_back(word.substr(2));
  }
  StaticState state;
  for (size_t i = 0; i < words.size(); i++) {
    std::string& word = words[i];
    state.note(word);
    if (word == "-o" || word == "--exclude-libs") {
      i++;
    } else if (word.starts_with("-l") || !word.starts_with('-')) {
      const std::string& copy = copy_of(
          word.starts_with("-l") ? find_library(word.substr(2), folders, state.is_static()) : word);
      if (!copy.empty()) word = copy;
    }
  }
  return words;
}

const std::string& InputCopies::copy_of(const std::string& path) {
  const auto [entry, is_new] = copies_.try_emplace(path);
  if (is_new && is_object_or_archive(path)) {
    const std::string bytes = system::read_file(path);
    const std::optional<std::string> renamed =
        bytes.starts_with(ELFMAG) ? renamer_.rename(bytes) : rename_in_archive(bytes, path);
    if (renamed) entry->second = write(path, *renamed);
  }
  return entry->second;
}

// The copy is never thin. Its index of symbols is out of date, but mold reads no index.
std::optional<std::string> InputCopies::rename_in_archive(std::string_view archive,
                                                          const fs::path& path) {
  const bool is_thin = archive.starts_with(kThinMagic);
  std::string copy = ARMAG;
  std::string_view long_names;
  bool has_changed = false;
  for (size_t at = SARMAG; at + sizeof(ar_hdr) <= archive.size(); at += at % 2) {
    ar_hdr header;
    std::memcpy(&header, &archive[at], sizeof header);
    at += sizeof header;
    const std::string name(header.ar_name, sizeof header.ar_name);
    std::string member;
    if (is_thin && name[0] == '/' && name[1] >= '0' && name[1] <= '9') {
      const std::string_view rest =
          long_names.substr(std::min<size_t>(std::stoul(name.substr(1)), long_names.size()));
      const fs::path file = path.parent_path() / rest.substr(0, rest.find("/\n"));
      if (!is_file(file)) return std::nullopt;
      member = system::read_file(file);
    } else {
      const std::string size(header.ar_size, sizeof header.ar_size);
      const std::string_view stored = archive.substr(at, std::strtoul(size.c_str(), nullptr, 10));
      if (name.starts_with("// ")) long_names = stored;
      member = stored;
      at += stored.size();
    }
    if (std::optional<std::string> renamed = renamer_.rename(member)) {
      member = std::move(*renamed);
      has_changed = true;
    }
    std::memset(header.ar_size, ' ', sizeof header.ar_size);
    std::to_string(member.size()).copy(header.ar_size, sizeof header.ar_size);
    copy.append(reinterpret_cast<const char*>(&header), sizeof header).append(member);
    copy.append(member.size() % 2, '\n');
  }
  return has_changed ? std::optional(std::move(copy)) : std::nullopt;
}

std::string InputCopies::with_original_names(std::string_view text) const {
  std::map<std::string_view, std::string_view, std::greater<>> originals;
  for (const auto& [original, copy] : copies_) {
    if (!copy.empty()) originals[copy] = original;
  }
  std::string result;
  std::string_view rest = text;
  for (size_t at; (at = rest.find(folder_.native())) != std::string_view::npos;) {
    result += rest.substr(0, at);
    rest.remove_prefix(at);
    // The copy whose name the text goes on with is the last that sorts before that text.
    const auto found = originals.lower_bound(rest);
    const bool is_copy = found != originals.end() && rest.starts_with(found->first);
    result += is_copy ? found->second : rest.substr(0, 1);
    rest.remove_prefix(is_copy ? found->first.size() : 1);
  }
  return result.append(rest);
}

}  // namespace ftrace::linker
