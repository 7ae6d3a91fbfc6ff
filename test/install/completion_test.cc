// The shells' completion, as a user meets it: by pressing Tab at a terminal.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

struct Case {
  const char* typed;
  const char* completed;
};

constexpr Case kCases[] = {
    {"tre\t", "tree"},
    {"help att\t", "help attach"},
    {"--vers\t", "--version"},
    {"tree reco\t", "tree recording"},
    {"diff recording reco\t", "diff recording recording"},
    {"report --form\tcs\t", "report --format csv"},
    {"report --color=ne\treco\t", "report --color=never recording"},
    {"tree --lines a\t", "tree --lines all"},
    {"tree --only reco\t", "tree --only reco"},
    {"flame -o reco\t", "flame -o recording"},
    {"plan --cache fol\t", "plan --cache folder"},
    {"tree --ftrace-sta\t", "tree --ftrace-sta"},
    {"attach 1 --ftrace-sta\t", "attach 1 --ftrace-stats"},
    {"attach 1 --ftrace-clo\tmono\t", "attach 1 --ftrace-clock=monotonic"},
    {"run --ftrace-rec\treco\t", "run --ftrace-record=recording"},
    {"run --ftrace-libc\t", "run --ftrace-libcalls"},
    {"run --ftrace-inh\t", "run --ftrace-inh"},
    {"run --ftrace-slow=f:1ms -- sha256s\treco\t",
     "run --ftrace-slow=f:1ms -- sha256sum recording"},
    {"run sha256s\t--ftrace-sta\t", "run sha256sum --ftrace-sta"},
};

struct Shell {
  const char* name;
  const char* command;
  // Loads the completion from $SHARE, and makes `ftrace` append its arguments to the file `lines`.
  const char* setup;
};

const Shell kShells[] = {
    {"bash", "bash --norc -i",
     ". /usr/share/bash-completion/bash_completion; . $SHARE/bash-completion/completions/ftrace\n"
     "ftrace() { echo \"$*\" >>lines; }\n"},
    {"zsh", "zsh -f -i",
     "fpath=($SHARE/zsh/site-functions $fpath); autoload compinit; compinit -u -D; bindkey -e\n"
     "ftrace() { echo \"$*\" >>lines; }\n"},
    {"fish", "fish -i",
     "source $SHARE/fish/vendor_completions.d/ftrace.fish\n"
     "function ftrace; echo \"$argv\" >>lines; end\n"},
};

class Completion : public testing::TestWithParam<Shell> {};

// zsh completes "--format" with "=", and the other shells with a space. Both mean the same.
std::string plain(std::string text) {
  for (const auto& [from, to] :
       {std::pair{"--format=", "--format "}, {"/\n", "\n"}, {"=\n", "\n"}}) {
    for (size_t at = 0; (at = text.find(from)) != std::string::npos;)
      text.replace(at, std::string_view(from).size(), to);
  }
  return text;
}

TEST_P(Completion, FinishesCommandsFlagsValuesAndFiles) {
  const Terminal terminal;
  std::string keys = "source ./setup\n";
  std::string expected;
  for (const Case& each : kCases) {
    keys += std::string("ftrace ") + each.typed + "\n";
    expected += std::string(each.completed) + "\n";
  }
  terminal.write("setup", GetParam().setup);
  terminal.write("keys", keys + "exit\n");
  const Outcome outcome = terminal.attempt(
      "mkdir folder; touch recording follower; unset XDG_CONFIG_HOME XDG_DATA_HOME\n"
      "mkdir -p .local/share/fish/generated_completions .cache/fish/generated_completions\n"
      "HOME=$PWD TERM=dumb SHARE='" +
      built_path("share") + "' script -qec '" + GetParam().command + "' /dev/null <keys");
  EXPECT_EQ(plain(terminal.read("lines")), expected) << outcome.out;
}

INSTANTIATE_TEST_SUITE_P(, Completion, testing::ValuesIn(kShells),
                         [](const auto& shell) { return shell.param.name; });

}  // namespace
}  // namespace ftrace::test
