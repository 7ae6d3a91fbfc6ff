#include "tool/driver/toolchain.h"

#include <unistd.h>

#include <algorithm>

#include "tool/driver/vocabulary.h"
#include "tool/system/files.h"

namespace ftrace::driver {
namespace {

bool chooses_toolchain(std::string_view option) {
  constexpr std::string_view kPrefixes[] = {"-B",      "--prefix", "--sysroot", "-specs", "--specs",
                                            "-target", "--target", "--config",  "--gcc-"};
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return option.starts_with(prefix); });
}

// The compiler, with those of the user's options that tell it where its parts are.
Words bare_command(const Job& job) {
  Words command = job.compiler.command;
  const Words& arguments = job.request.arguments;
  for (size_t i = 0; i < arguments.size(); i++) {
    const size_t first = i;
    if (takes_separate_value(arguments[i]) && i + 1 < arguments.size()) i++;
    if (chooses_toolchain(arguments[first]))
      command.insert(command.end(), &arguments[first], &arguments[i] + 1);
  }
  return command;
}

// What it prints on both streams. Any complaint will be made again by the real command.
std::string ask_compiler(const Job& job, const Words& question) {
  Words command = bare_command(job);
  system::append(command, question);
  const int messages = system::memory_file("");
  std::string answer = system::run(command, messages).output;
  answer += system::read_file(system::descriptor_path(messages));
  close(messages);
  return answer;
}

Linker kind_by_name(const std::string& name) {
  if (name.ends_with("gold")) return Linker::kGold;
  if (name.ends_with("mold")) return Linker::kMold;
  const bool is_bfd = name == "ld" || name.ends_with("-ld") || name.ends_with("bfd");
  return is_bfd ? Linker::kBfd : Linker::kOther;
}

// -print-file-name will not do, because musl's specs file names the start file by its whole path.
std::string start_file(const Job& job) {
  if (!job.request.start_file.empty()) return job.request.start_file;
  for (const std::string& word : system::split_words(ask_compiler(job, {"-###", "/dev/null"}))) {
    if (word.ends_with("crt1.o")) return word;
  }
  return "";
}

}  // namespace

// By its file's name. An `ld` may be a link to any of them, and is bfd if it is a file.
FoundLinker find_linker(const Job& job) {
  // `mold -run` takes the place of every linker.
  const std::string running_mold = system::environment("MOLD_PATH");
  if (!running_mold.empty() && system::environment("LD_PRELOAD").ends_with("mold-wrapper.so"))
    return {Linker::kMold, running_mold};

  const std::string& choice = job.request.linker;
  std::string name = choice.empty() || choice == "ld" ? "ld" : choice;
  if (name != "ld" && !name.starts_with("ld.") && name.find('/') == std::string::npos)
    name = "ld." + name;
  const bool has_own_folder = std::ranges::any_of(
      job.request.arguments, [](const std::string& word) { return word.starts_with("-B"); });
  if (name == "ld.mold" || (name == "ld" && has_own_folder)) {
    const std::string answer = ask_compiler(job, {"-print-prog-name=" + name});
    name = answer.substr(0, answer.find('\n'));
  }
  const Words programs = system::find_programs(name);
  if (programs.empty()) return {kind_by_name(name), ""};
  const Linker kind = kind_by_name(system::real_path(programs.front()).filename());
  return {name.ends_with("mold") ? Linker::kMold : kind, programs.front()};
}

// Each libc's start file names a function that the others' do not.
std::string runtime_variant(const Job& job) {
  const std::string path = start_file(job);
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return "";
  const std::string bytes = system::read_file(path);
  if (bytes.find("__libc_csu_init") != std::string::npos) return "-old-glibc";
  return bytes.find(std::string_view("_start_c\0", 9)) != std::string::npos ? "-musl" : "";
}

}  // namespace ftrace::driver
