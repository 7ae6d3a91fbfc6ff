// Modules that are linked from rebuilt objects and plain ones.

#include "test/run/run_test.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr char kWhole[] =
    "mixed(plain_caller(rebuilt_leaf plain_static) rebuilt_jumper(plain_jumper(rebuilt_leaf)) "
    "plain_nap parent own_id)";

class Mixed : public Run {
 protected:
  void link(const std::string& driver, const std::string& output) const {
    const std::string source =
        " -O2 -I '" + source_path("") + "' '" + source_path("test/run/programs/mixed.c") + "'";
    succeed("gcc -fPIC -fno-semantic-interposition -DPLAIN_PART -c" + source +
            " && ar rc plain.a mixed.o && " + driver + source + " plain.a -o " + output);
  }

  std::string tree(const std::string& command) const {
    const Outcome outcome = type(command);
    EXPECT_EQ(outcome.exit_code, 0);
    const CallLog log(outcome.err);
    EXPECT_EQ(log.other_text(), "");
    return log.tree();
  }
};

TEST_F(Mixed, AProgramIsTracedWholeWhereThatIsAskedFor) {
  for (const char* driver : {"ftrace-cc", "ftrace-cc -no-pie", "FTRACE_CC=clang ftrace-cc"}) {
    SCOPED_TRACE(driver);
    link(driver, "both");
    const std::string whole = std::string("main(") + kWhole + ")";
    EXPECT_EQ(tree("ftrace run -- ./both"), whole);
    EXPECT_EQ(tree("./both --ftrace --ftrace-module=both"), whole);
    EXPECT_THAT(tree("./both --ftrace"), Not(HasSubstr("plain")));
    succeed("ftrace run --ftrace-record=r -- ./both");
    EXPECT_EQ(CallLog(succeed("ftrace log r")).tree(), whole);
    EXPECT_THAT(succeed("ftrace tree r"), Not(HasSubstr("unwound")));
  }
  const std::string list = succeed("ftrace functions both");
  EXPECT_THAT(list, ContainsRegex("full +rebuilt_leaf\n"));
  EXPECT_THAT(list, ContainsRegex("full +plain_static +.has no sleds"));
  EXPECT_THAT(list, Not(HasSubstr("ftrace_start")));
}

TEST_F(Mixed, ATailCallThroughAHiddenFunctionKeepsItsCaller) {
  for (const char* compiler : {"gcc", "ftrace-cc"}) {
    SCOPED_TRACE(compiler);
    link(compiler, "both");
    EXPECT_EQ(tree("ftrace run --ftrace-under=rebuilt_jumper --ftrace-skip=plain_jumper -- ./both"),
              "rebuilt_jumper(rebuilt_leaf)");
  }
}

// The return address of the call is also a loop's start, and so gets no return site. The hidden
// frames leave that address on the stack.
TEST_F(Mixed, ACallThatJumpsToHiddenCodeEndsWithNoReturnSite) {
  write("loop.c", R"(
    #define APART __attribute__((noipa))
    volatile long sum;
    APART void shown_leaf(void) { sum++; }
    APART void last(void) { sum += 2; }
    APART void relay(void) { sum++; last(); }
    void (*table[])(void) = {relay, relay};
    void (*slot)(void) = relay;
    APART void shown_jumper(void) { sum++; TARGET(); }
    APART void later(void) { shown_leaf(); sum++; }
    void caller(void);
    __asm__(".text; .type caller, @function; caller: .cfi_startproc; sub $8, %rsp;"
            ".cfi_def_cfa_offset 16; call shown_jumper; 1: xor %eax, %eax; jnz 1b;"
            "sub $32, %rsp; .cfi_def_cfa_offset 48; call later; add $40, %rsp;"
            ".cfi_def_cfa_offset 8; ret; .cfi_endproc; .size caller, . - caller");
    int main(void) { caller(); return sum != 6; })");
  const std::string run = "ftrace run '--ftrace-only=shown*' ";
  for (const std::string target : {"relay", "slot", "'table[sum&1]'"}) {
    SCOPED_TRACE(target);
    succeed("gcc -O2 loop.c -o loop -DTARGET=" + target);
    EXPECT_EQ(tree(run + "-- ./loop"), "shown_jumper shown_leaf");
    succeed(run + "--ftrace-record=r -- ./loop");
    EXPECT_EQ(CallLog(succeed("ftrace log r")).tree(), "shown_jumper shown_leaf");
    EXPECT_THAT(succeed("ftrace tree r"), Not(HasSubstr("unwound")));
  }
}

// The jumper's return address stays untouched inside its caller's larger frame.
TEST_F(Mixed, ACallThatJumpsToALibraryHasOnlyItsOwnCallbacksBeneathIt) {
  write("loop.c", R"(
    #include <stdlib.h>
    #define APART __attribute__((noipa))
    int numbers[2];
    APART int shown_compare(const void* a, const void* b) { return a < b; }
    APART void shown_jumper(void) { qsort(numbers, 2, sizeof(int), shown_compare); }
    APART void direct(void) { numbers[0] = shown_compare(0, 0); }
    APART void sorting(void) { qsort(numbers, 2, sizeof(int), shown_compare); numbers[0]++; }
    void caller(void (*later)(void));
    __asm__(".text; .type caller, @function; caller: .cfi_startproc; push %rdi;"
            ".cfi_def_cfa_offset 16; call shown_jumper; 1: xor %eax, %eax; jnz 1b;"
            "sub $32, %rsp; .cfi_def_cfa_offset 48; call *32(%rsp); add $40, %rsp;"
            ".cfi_def_cfa_offset 8; ret; .cfi_endproc; .size caller, . - caller");
    int main(int argc, char** argv) { caller(argc > 1 ? sorting : direct); return 0; })");
  succeed("gcc -O2 loop.c -o loop");
  const std::string run = "ftrace run '--ftrace-only=shown*' ";
  for (const std::string program : {"-- ./loop", "-- ./loop sorting"}) {
    SCOPED_TRACE(program);
    EXPECT_EQ(tree(run + program), "shown_jumper(shown_compare) shown_compare");
    succeed(run + "--ftrace-record=r " + program);
    EXPECT_EQ(CallLog(succeed("ftrace log r")).tree(), "shown_jumper(shown_compare) shown_compare");
  }
}

TEST_F(Mixed, AHiddenFunctionThatOnlyReturnsLeavesNoDoubt) {
  write("twice.c", R"(
    #define APART __attribute__((noipa))
    volatile long sum;
    APART void hidden(void) { sum++; }
    APART void jumper(void) { sum++; hidden(); }
    void caller(void);
    __asm__(".text; .type caller, @function; caller: .cfi_startproc; push %rbx;"
            ".cfi_def_cfa_offset 16; mov $2, %ebx; jmp 2f; 1: call jumper; 2: dec %ebx; jns 1b;"
            "pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc; .size caller, . - caller");
    int main(void) { caller(); return sum != 4; })");
  succeed("gcc -O2 twice.c -o plain; ftrace-cc -O2 twice.c -o built");
  EXPECT_EQ(tree("ftrace run --ftrace-only=jumper -- ./plain"), "jumper*2");
  EXPECT_EQ(tree("./built --ftrace-only=jumper"), "jumper*2");
}

TEST_F(Mixed, AStaticOneSaysThatItsPlainObjectsAreLeftOut) {
  link("ftrace-cc -static", "both");
  EXPECT_EQ(CallLog(type("ftrace run -- ./both").err).other_text(),
            "ftrace: ./both is statically linked, so only its rebuilt functions are traced\n");
}

TEST_F(Mixed, AStrippedOneHasTheSameCalls) {
  link("ftrace-cc -s", "both");
  succeed("ftrace run --ftrace-record=r -- ./both");
  EXPECT_EQ(CallLog(succeed("ftrace log r")).lines().size(), 11);
  EXPECT_THAT(succeed("ftrace tree r"), Not(HasSubstr("unwound")));
}

TEST_F(Mixed, SoIsALibrary) {
  link("ftrace-cc -DLIBRARY -shared -fPIC", "libboth.so");
  write("host.c", "int mixed(void); int main(void) { return mixed() != 0; }");
  succeed("gcc host.c ./libboth.so -o host");
  EXPECT_EQ(tree("ftrace run -- ./host"), std::string("main(") + kWhole + ")");
}

TEST_F(Mixed, ItsInlineSystemCallsAreShown) {
  for (const char* driver : {"ftrace-cc", "FTRACE_CC=clang ftrace-cc"}) {
    SCOPED_TRACE(driver);
    link(driver, "both");
    const Outcome outcome = type("./both --ftrace-syscalls --ftrace-under=mixed");
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(CallLog(outcome.err).other_text(), "");
    EXPECT_THAT(outcome.err, ContainsRegex("  parent\nSYS[0-9' ]+ getppid.. = [1-9]"));
    EXPECT_THAT(outcome.err, ContainsRegex("  own_id\nSYS[0-9' ]+ gettid.. = [1-9]"));
    EXPECT_THAT(outcome.err, ContainsRegex("getpgrp.. = [1-9].*getpgrp.. = [1-9]"));
  }
}

}  // namespace
}  // namespace ftrace::test
