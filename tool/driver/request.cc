#include "tool/driver/request.h"

#include <algorithm>
#include <stdexcept>

#include "tool/driver/vocabulary.h"

namespace ftrace::driver {
namespace {

Libc parse_libc(const std::string& option) {
  if (option == "--libc=system") return Libc::kSystem;
  if (option == "--libc=mini") return Libc::kMini;
  throw std::runtime_error("bad option " + option + "; use --libc=system or --libc=mini");
}

class Parser {
 public:
  Request parse(const Words& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      if (word == "--libc" || word.starts_with("--libc=")) {
        request_.libc = parse_libc(word);
      } else if (is_one_of(word.substr(0, word.find('=')), {"--compiler", "--launcher"})) {
        throw std::runtime_error(
            word + " must come first, so give it in CC or CXX and not among the flags");
      } else if (takes_separate_value(word) && i + 1 < words.size()) {
        add_option(word, words[++i]);
      } else if (word.starts_with("--output=")) {
        add_option("-o", word.substr(word.find('=') + 1));
      } else if (word.starts_with("-o") && word.size() > 2 && !word.starts_with("-obj")) {
        add_option("-o", word.substr(2));
      } else if (!is_one_of(word, {"-pg", "-p", "--profile"})) {
        // gprof's hooks are the sleds now, and its start-up code would write an empty gmon.out.
        request_.arguments.push_back(word);
        note_word(word);
      }
    }
    // With an option's value missing, the compiler must not take the drivers' next word for it.
    if (lacks_value_) stop_after(Stage::kQuery);
    conclude();
    return std::move(request_);
  }

 private:
  void stop_after(Stage stage) { request_.stage = std::min(request_.stage, stage); }

  void add_option(const std::string& option, const std::string& value) {
    system::append(request_.arguments, {option, value});
    note_value(option, value);
  }

  void note_word(const std::string& word) {
    if (word == "-" || !word.starts_with('-')) return note_input(word);
    lacks_value_ = takes_separate_value(word);
    for (const std::string_view option : {"-x", "-l", "-T", "--language=", "--target="}) {
      if (!word.starts_with(option)) continue;
      return note_value(option.substr(0, option.find('=')), word.substr(option.size()));
    }
    if (const std::optional<Stage> stage = last_stage_of(word)) stop_after(*stage);
    if (word == "--help") request_.wants_help = true;
    note_code_option(word);
    note_link_option(word);
  }

  void note_value(std::string_view option, const std::string& value) {
    if (is_one_of(option, {"-o", "--output"})) {
      request_.output_index = request_.arguments.size() - 1;
    } else if (is_one_of(option, {"-x", "--language"})) {
      language_ = value == "none" ? "" : value;
    } else if (option == "-l") {
      has_linker_input_ = true;
      names_libc_ |= value == "c";
    } else if (option == "-T") {
      request_.has_linker_script = true;
    } else if (is_one_of(option, {"-Xlinker", "--for-linker"})) {
      note_linker_argument(value);
    } else if (is_one_of(option, {"-target", "--target"})) {
      foreign_target_ = value.starts_with("x86_64") ? "" : "--target=" + value;
    }
  }

  void note_input(const std::string& path) {
    const InputKind kind = classify_input(path, language_);
    has_input_ = true;
    has_linker_input_ |= !kind.is_header;
    request_.preprocesses |= kind.is_preprocessed_first || path == "-";
    request_.has_assembly_source |= kind.is_assembly;
    request_.has_cxx_source |= kind.is_cxx;
    request_.has_module_source |= kind.is_module;
    if (kind.is_compiled) request_.sources.push_back(path);
    const std::string name = std::filesystem::path(path).filename();
    if (name.ends_with("crt1.o")) request_.start_file = path;
    names_libc_ |= is_one_of(name, {"libc.a", "libc.so", "libc.so.6"});
  }

  void note_code_option(const std::string& option) {
    if (is_one_of(option, {"-fpic", "-fPIC", "-fpie", "-fPIE"})) {
      request_.is_position_dependent = false;
      asked_for_pic_ |= option == "-fpic" || option == "-fPIC";
    } else if (is_one_of(option, {"-fno-pic", "-fno-PIC", "-fno-pie", "-fno-PIE"})) {
      request_.is_position_dependent = !asked_for_pic_;
    } else if (option == "-flto" || option.starts_with("-flto=") || option == "-fno-lto") {
      request_.uses_lto = option != "-fno-lto";
    } else if (is_one_of(option, {"-m16", "-m32", "-mx32", "-m64"})) {
      foreign_width_ = option == "-m64" ? "" : option;
    } else if (is_one_of(option, {"-fsplit-stack", "-fno-split-stack"})) {
      splits_stack_ = option == "-fsplit-stack";
    }
  }

  void note_link_option(const std::string& option) {
    if (option.starts_with("-Wl,")) {
      for (size_t comma = 3; comma != std::string::npos;) {
        const size_t start = comma + 1;
        comma = option.find(',', start);
        note_linker_argument(option.substr(start, comma - start));
      }
    }
    is_static_ |= is_one_of(option, {"-static", "--static", "-static-pie", "--static-pie"});
    is_shared_ |= is_one_of(option, {"-shared", "--shared"});
    is_relocatable_ |= option == "-r";
    if (option.starts_with("-fuse-ld=") || option.starts_with("--ld-path=")) {
      request_.linker = option.substr(option.find('=') + 1);
    }
    const bool omits_both = is_one_of(option, {"-nostdlib", "--no-standard-libraries"});
    omits_libc_ |= omits_both || is_one_of(option, {"-nodefaultlibs", "-nolibc"});
    omits_start_files_ |= omits_both || option == "-nostartfiles";
  }

  void note_linker_argument(const std::string& argument) {
    has_linker_input_ = true;
    is_shared_ |= is_one_of(argument, {"-shared", "--shared", "-Bshareable"});
    is_relocatable_ |= is_one_of(argument, {"-r", "-i", "-Ur", "--relocatable", "-relocatable"});
    names_libc_ |= argument == "-lc";
    // The linker takes one dash or two.
    const std::string word = argument.substr(argument.starts_with("--") ? 1 : 0);
    if (is_one_of(word, {"-static", "-Bstatic", "-dn", "-non_shared"})) ends_static_ = true;
    if (is_one_of(word, {"-Bdynamic", "-dy", "-call_shared", "-pop-state"}) ||
        word.starts_with('@')) {
      ends_static_ = false;
    }
    if (argument.ends_with("-gc-sections") && !argument.ends_with("print-gc-sections")) {
      request_.collects_garbage = !argument.ends_with("no-gc-sections");
    }
    if (argument.starts_with("-T") || argument.starts_with("--script")) {
      request_.has_linker_script = true;
    }
    if (argument.starts_with("--dependency-file=")) {
      request_.linker_dependency_file = argument.substr(argument.find('=') + 1);
    }
  }

  void conclude() {
    if (!has_linker_input_) stop_after(has_input_ ? Stage::kObject : Stage::kQuery);
    if (is_static_ || ends_static_) request_.link_kind = LinkKind::kStatic;
    if (is_shared_) request_.link_kind = LinkKind::kLibrary;
    if (is_relocatable_) request_.link_kind = LinkKind::kRelocatable;
    request_.links_libc = !omits_libc_ || names_libc_;
    request_.links_start_files = !omits_start_files_ || !request_.start_file.empty();
    // The linker rewrites a split-stack prologue, which it expects where the entry sled would be.
    if (splits_stack_) request_.untraceable_option = "-fsplit-stack";
    if (!foreign_width_.empty()) request_.untraceable_option = foreign_width_;
    if (!foreign_target_.empty()) request_.untraceable_option = foreign_target_;
  }

  Request request_;
  std::string language_;  // from -x
  std::string foreign_width_;
  std::string foreign_target_;
  bool lacks_value_ = false;
  bool has_input_ = false;
  bool has_linker_input_ = false;
  bool asked_for_pic_ = false;
  bool splits_stack_ = false;
  bool is_static_ = false;
  bool ends_static_ = false;  // -Bstatic or its like is in force when the linker reaches the libc
  bool is_shared_ = false;
  bool is_relocatable_ = false;
  bool omits_libc_ = false;
  bool names_libc_ = false;
  bool omits_start_files_ = false;
};

}  // namespace

Request parse_request(const Words& arguments) {
  return Parser().parse(system::expand_response_files(arguments));
}

}  // namespace ftrace::driver
