// What a compiler's command line asks for, as far as the drivers need to know.
#pragma once

#include <optional>
#include <string>

#include "tool/system/programs.h"

namespace ftrace::driver {

using system::Words;

enum class Libc { kSystem, kMini };

// The step after which the compiler stops. Of several, the earliest wins.
enum class Stage { kQuery, kPreprocess, kCheck, kAssembly, kObject, kLink };

enum class LinkKind { kDynamic, kStatic, kLibrary, kRelocatable };

struct Request {
  // For the compiler: response files are expanded, and --libc and -pg are taken out.
  Words arguments;

  Libc libc = Libc::kSystem;
  Stage stage = Stage::kLink;
  bool wants_help = false;
  std::optional<size_t> output_index;  // in `arguments`, of the word after -o

  Words sources;              // the inputs from which code is generated
  bool preprocesses = false;  // some input goes through the preprocessor
  bool has_assembly_source = false;
  bool has_cxx_source = false;
  bool has_module_source = false;
  bool is_position_dependent = false;
  bool uses_lto = false;
  std::string untraceable_option;  // such as -m32

  LinkKind link_kind = LinkKind::kDynamic;
  bool links_libc = true;
  bool links_start_files = true;
  std::string start_file;         // the crt1.o, if the command names it
  bool collects_garbage = false;  // --gc-sections
  std::string linker;             // from -fuse-ld or --ld-path
  bool has_linker_script = false;
  std::string linker_dependency_file;
};

// Throws on a bad --libc, or on response files that include each other without end.
Request parse_request(const Words& arguments);

}  // namespace ftrace::driver
