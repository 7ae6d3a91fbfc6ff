#include "tool/driver/vocabulary.h"

#include <algorithm>
#include <filesystem>

namespace ftrace::driver {
namespace {

// The language that -x would give for a file of this name; empty for the linker's inputs.
std::string_view language_of(std::string_view path) {
  const size_t dot = path.rfind('.');
  const std::string_view suffix = dot == std::string_view::npos ? "" : path.substr(dot + 1);
  if (is_one_of(suffix, {"c", "m"})) return "c";
  if (is_one_of(suffix,
                {"cc", "cp", "cxx", "cpp", "CPP", "c++", "C", "CC", "CXX", "C++", "mm", "M"})) {
    return "c++";
  }
  if (is_one_of(suffix, {"cppm", "ccm", "cxxm", "c++m"})) return "c++-module";
  if (suffix == "iim") return "c++-module-cpp-output";
  if (suffix == "h") return "c-header";
  if (is_one_of(suffix, {"hh", "H", "hp", "hxx", "hpp", "HPP", "h++", "tcc"})) return "c++-header";
  if (is_one_of(suffix, {"i", "ii", "mi", "mii"})) return "cpp-output";
  if (suffix == "pcm") return "pcm";
  if (is_one_of(suffix, {"S", "sx"})) return "assembler-with-cpp";
  return suffix == "s" ? "assembler" : "";
}

}  // namespace

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool takes_separate_value(std::string_view option) {
  // clang-format off
  return option.starts_with('-') && is_one_of(option, {
      "-o", "-x", "-A", "-B", "-D", "-F", "-I", "-L", "-T", "-U", "-e", "-l", "-u", "-z",
      "-MF", "-MT", "-MQ", "-MJ", "-Tbss", "-Tdata", "-Ttext",
      "-Xassembler", "-Xlinker", "-Xpreprocessor", "-Xclang", "-Xanalyzer", "-mllvm",
      "-include", "-imacros", "-idirafter", "-iprefix", "-iquote", "-isysroot", "-isystem",
      "-imultilib", "-imultiarch", "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot",
      "-include-pch", "-isystem-after", "-cxx-isystem", "-ivfsoverlay", "-resource-dir",
      "-aux-info", "-dumpbase", "-dumpbase-ext", "-dumpdir", "-specs", "-wrapper", "-target",
      "-rpath", "-working-directory", "-serialize-diagnostics", "--serialize-diagnostics",
      "--param", "--sysroot", "--specs", "--config", "--output", "--language", "--include",
      "--imacros", "--include-directory", "--library-directory", "--define-macro",
      "--undefine-macro", "--for-linker", "--for-assembler", "--force-link", "--entry", "--prefix",
      "--assert", "--dumpbase", "--dumpdir", "--std",
  });
  // clang-format on
}

std::optional<Stage> last_stage_of(std::string_view option) {
  if (is_one_of(option, {"-c", "--compile", "--precompile"})) return Stage::kObject;
  if (is_one_of(option, {"-S", "--assemble"})) return Stage::kAssembly;
  if (is_one_of(option, {"-fsyntax-only", "--analyze", "-emit-ast"})) return Stage::kCheck;
  if (is_one_of(option,
                {"-E", "-M", "-MM", "--preprocess", "--dependencies", "--user-dependencies"})) {
    return Stage::kPreprocess;
  }
  if (is_one_of(option, {"--version", "--help", "--target-help", "-dumpversion", "-dumpfullversion",
                         "-dumpmachine", "-dumpspecs"}) ||
      option.starts_with("-print-") || option.starts_with("--print-")) {
    return Stage::kQuery;
  }
  return std::nullopt;
}

bool is_stream(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  return path == "-" || path == "/dev/stdout" || fs::is_other(fs::status(path, error));
}

InputKind classify_input(std::string_view path, std::string_view language) {
  if (language.empty()) language = language_of(path);
  if (language.empty()) return {};
  if (language == "assembler") return {.is_assembly = true};
  return {.is_preprocessed_first =
              !language.ends_with("cpp-output") && !is_one_of(language, {"ir", "pcm"}),
          .is_compiled = language != "assembler-with-cpp",
          .is_assembly = language == "assembler-with-cpp",
          .is_header = language.ends_with("-header"),
          .is_module = language == "pcm" || language.starts_with("c++-module"),
          .is_cxx = language.find("c++") != std::string_view::npos};
}

}  // namespace ftrace::driver
