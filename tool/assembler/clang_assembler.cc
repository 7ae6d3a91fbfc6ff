#include "tool/assembler/clang_assembler.h"

#include <algorithm>
#include <vector>

namespace ftrace::assembler {

bool leaves_intel_syntax_on(std::string_view assembly) {
  for (size_t at = 0; (at = assembly.find(".intel_syntax", at)) != std::string_view::npos; at++) {
    const std::string_view block = assembly.substr(at, assembly.find("#NO_APP", at) - at);
    if (block.find(".att_syntax") == std::string_view::npos) return true;
  }
  return false;
}

void drop_partial_checksums(std::string& assembly) {
  constexpr std::string_view kDirective = "\n\t.file\t";
  constexpr std::string_view kChecksum = "\" md5 0x";
  constexpr size_t kDigits = 32;
  std::vector<size_t> checksums;
  bool lacks_one = false;
  for (size_t at = 0; (at = assembly.find(kDirective, at)) != std::string::npos;) {
    at += kDirective.size();
    const std::string_view line =
        std::string_view(assembly).substr(at, assembly.find('\n', at) - at);
    if (line.starts_with('"')) continue;
    const size_t checksum = line.find(kChecksum);
    const bool has_one =
        checksum != std::string::npos && line.size() - checksum >= kChecksum.size() + kDigits;
    if (has_one) checksums.push_back(at + checksum + 1);
    lacks_one |= !has_one;
  }
  if (!lacks_one) return;
  for (const size_t at : checksums) std::fill_n(&assembly[at], kChecksum.size() - 1 + kDigits, ' ');
}

system::Words clang_assembler_command(const std::string& clang, const system::Words& options,
                                      const std::string& object, std::string_view assembly) {
  // The line table must be of the units' version. Only DWARF 5 has a file numbered 0.
  const bool is_dwarf5 = assembly.find("\n\t.file\t0 ") != std::string_view::npos;
  system::Words command = {clang,
                           "-Qunused-arguments",
                           "-fintegrated-as",
                           "-c",
                           "-o",
                           object,
                           is_dwarf5 ? "-fdebug-default-version=5" : "-fdebug-default-version=4"};
  for (size_t i = 0; i < options.size(); i++) {
    const std::string& option = options[i];
    // The text has its debug information already, with its paths mapped.
    if (option == "--debug-prefix-map") {
      i++;
    } else if (option != "--64" && !option.starts_with("-g")) {
      system::append(command, {"-Xassembler", option});
    }
  }
  system::append(command, {"-x", "assembler", "-"});
  return command;
}

}  // namespace ftrace::assembler
