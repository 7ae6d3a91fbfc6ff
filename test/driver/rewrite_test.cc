#include "tool/assembler/rewrite.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace ftrace::assembler {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kFile[] = "\t.file\t\"a.c\"\n\t.text\n";
constexpr char kEntry[] = "1:\tcall\t__ftrace_entry__\n";
constexpr char kNopEntry[] = "1:\t.byte\t0x0f, 0x1f, 0x44, 0x00, 0x00\n";
constexpr char kExit[] = "\tcall\t__return__\n";

std::string function(const std::string& name, const std::string& body) {
  return "\t.type\t" + name + ", @function\n" + name + ":\n" + body;
}

// The rewritten code, with "; " between its instructions and jump targets, and each sled shown as
// the kind that the table gives it.
std::string outline_of(const std::string& rewritten) {
  std::istringstream lines(rewritten);
  const char* const kind_names[] = {"", "ENTRY", "RETURN", "TAIL", "BRIEF", "LANDING", "SITE"};
  std::map<std::string, std::string> kinds;
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("\t.long\t")) {
      kinds[line.substr(7, line.find('-') - 7) + ":"] = kind_names[line.back() - '0'];
    }
    if (kinds.contains(line)) line = kinds[line];
    if (line.starts_with("\t.") || line.starts_with(".Lftrace") || line == "f:" || line == "1:") {
      continue;
    }
    std::ranges::replace(line, '\t', ' ');
    result += (result.empty() ? "" : "; ") + line.substr(line.find_first_not_of(' '));
  }
  return result;
}

std::string outline(const std::string& body) {
  const std::string assembly = kFile + function("f", body);
  return outline_of(add_sleds(assembly).value_or(assembly));
}

std::string outline_after_entry(const std::string& body) { return outline(kEntry + body); }
std::string outline_of_exit(const std::string& exit) { return outline_after_entry(kExit + exit); }

TEST(Rewrite, EveryFormOfTheEntryHookBecomesOneSled) {
  for (const char* hook : {
           kEntry,
           kNopEntry,
           "\t.byte\t0x0f, 0x1f, 0x44, 0x00, 0x00\n",  // GCC 16 leaves out the label
           "\tcall\t__ftrace_entry__@PLT\n",
           "\tmovabsq\t$__ftrace_entry__, %r10\n\tcall\t*%r10\n",
           "1:\tcall\t*__ftrace_entry__@GOTPCREL(%rip)\n",
           "1:\tcall\t[QWORD PTR __ftrace_entry__@GOTPCREL[rip]]\n",
           "1:\tmovabsq\t$__ftrace_entry__, %r10\n\tcall\t*%r10\n",
       }) {
    EXPECT_EQ(outline(std::string(hook) + kExit + "\tret\n"), "ENTRY; RETURN; ret") << hook;
  }
}

TEST(Rewrite, ReturnsAreToldFromTailCalls) {
  EXPECT_EQ(outline_of_exit("\trep ret\n"), "ENTRY; RETURN; rep ret");
  EXPECT_EQ(outline_of_exit("\tjmp\t__x86_return_thunk\n"),
            "ENTRY; RETURN; jmp __x86_return_thunk");
  EXPECT_EQ(outline_of_exit("\tjmp\tg@PLT\n"), "ENTRY; TAIL; jmp g@PLT");
  EXPECT_EQ(outline_of_exit("\tnotrack jmp\t*%rax\n"), "ENTRY; TAIL; notrack jmp *%rax");
  EXPECT_EQ(outline_of_exit("\tjmp\t__x86_indirect_thunk_rax\n"),
            "ENTRY; TAIL; jmp __x86_indirect_thunk_rax");
}

TEST(Rewrite, InlineRetpolinesAreToldApart) {
  const std::string loop = "\tcall\t.LIND1\n.LIND0:\n\tpause\n\tlfence\n\tjmp\t.LIND0\n.LIND1:\n";
  EXPECT_THAT(outline_of_exit(loop + "\tlea\t8(%rsp), %rsp\n\tret\n"), HasSubstr("RETURN; call"));
  EXPECT_THAT(outline_of_exit(loop + "\tmov\t%rax, (%rsp)\n\tret\n"), HasSubstr("TAIL; call"));
}

TEST(Rewrite, TailCallsOfQuickLibraryFunctionsAreBrief) {
  for (const std::string target :
       {"sqrt", "sqrt@PLT\t#", "*memcmp@GOTPCREL(%rip)", "[QWORD PTR strlen@GOTPCREL[rip]]",
        "__isoc23_strtol@PLT", "\"sqrt\"@PLT", "[QWORD PTR \"sqrt\"@GOTPCREL[rip]]"}) {
    EXPECT_THAT(outline_of_exit("\tjmp\t" + target + "\n"), HasSubstr("BRIEF")) << target;
  }
  // A variable, names that merely begin alike, and functions that call back, wait or take long.
  for (const std::string target : {"*time(%rip)", "[QWORD PTR time[rip]]", "time_left",
                                   "stream_open", "qsort", "sleep", "free", "memset"}) {
    EXPECT_THAT(outline_of_exit("\tjmp\t" + target + "\n"), HasSubstr("TAIL")) << target;
  }
}

TEST(Rewrite, LandingsStandAroundACallThatMayWait) {
  for (const std::string target : {"poll", "__read_chk@PLT", "pread64", "__isoc99_scanf",
                                   "*nanosleep@GOTPCREL(%rip)", "_ZNSt6thread4joinEv@PLT"}) {
    EXPECT_EQ(outline_after_entry("\tcall\t" + target + "\n"),
              "ENTRY; LANDING; call " + target + "; LANDING");
  }
  EXPECT_EQ(outline_after_entry("\tcall\tpthread_mutex_lock\n"),
            "ENTRY; call pthread_mutex_lock; LANDING");
}

TEST(Rewrite, ALandingFollowsACatchASetjmpAndAContextSwitch) {
  for (const std::string target :
       {"__cxa_begin_catch@PLT", "_setjmp", "__sigsetjmp", "getcontext", "swapcontext"}) {
    EXPECT_EQ(outline_after_entry("\tcall\t" + target + "\n\tnop\n"),
              "ENTRY; call " + target + "; LANDING; nop");
  }
}

TEST(Rewrite, ALandingLeavesTheReturnAddressToItsLabelAndToEndbr) {
  EXPECT_EQ(outline_after_entry("\tcall\t_setjmp\n.LVL3:\n\tendbr64\n\tnop\n"),
            "ENTRY; call _setjmp; .LVL3:; endbr64; LANDING; nop");
}

TEST(Rewrite, ALandingStaysOffOtherPaths) {
  EXPECT_EQ(outline_after_entry("\tcall\t_setjmp\n.L3:\n\tje\t.L4\n"),
            "ENTRY; call _setjmp; LANDING; .L3:; je .L4");
}

TEST(Rewrite, AReturnSiteFollowsACallWhoseCalleeMayJumpAway) {
  const std::string callees =
      function("jumps", std::string(kEntry) + kExit + "\tjmp\tg\n") +
      function("measures", std::string(kEntry) + kExit + "\tjmp\tstrlen\n") +
      function("returns", std::string(kEntry) + kExit + "\tret\n");
  const auto after_call = [&](const std::string& target) {
    return outline_after_entry("\tcall\t" + target + "\n.LVL3:\n.L4:\n" + callees);
  };
  for (const std::string target : {"jumps", "measures", "__helper", "pthread_helper",
                                   "elsewhere@PLT", "*%rax", "__x86_indirect_thunk_rax"}) {
    EXPECT_THAT(after_call(target), HasSubstr(".LVL3:; SITE; .L4:")) << target;
  }
  for (const char* target :
       {"returns", "malloc@PLT", "__udivti3", "__floattidf", "__cxa_throw", "__memcpy_chk",
        "__xray_CustomEvent", "__tls_get_addr@PLT", "*x@TLSCALL(%rax)", ".LIND1"}) {
    EXPECT_THAT(after_call(target), Not(HasSubstr("SITE"))) << target;
  }
  EXPECT_EQ(outline_after_entry(std::string("\tcall\tg\n") + kExit + "\tret\n"),
            "ENTRY; call g; SITE; RETURN; ret");
}

TEST(Rewrite, ClangsAssemblyGetsOnlyReturnSites) {
  const std::string assembly =
      kFile +
      function("f",
               ".Lxray_sled_0:\n\tcallq\t.Ljumps$local\n.Ltmp1:\n.LBB0_2:\n\tcallq\tloops\n"
               "\t#APP\n\tcallq\tg\n\t#NO_APP\n\tcallq\tplain\n") +
      function("jumps", ".Lxray_sled_1:\n\tjne\tg@PLT\n") +
      function("loops", ".Lxray_sled_2:\n\tjmp\t.LBB2_1\n") + function("plain", "\tcallq\tg\n");
  EXPECT_EQ(outline_of(add_return_sites(assembly)),
            "ENTRY; .Lxray_sled_0:; callq .Ljumps$local; .Ltmp1:; SITE; .LBB0_2:; callq loops; "
            "#APP; callq g; #NO_APP; callq plain; SITE; jumps:; .Lxray_sled_1:; jne g@PLT; "
            "loops:; .Lxray_sled_2:; jmp .LBB2_1; plain:; callq g");
}

TEST(Rewrite, AFunctionWithNoEntryHookGetsNoSled) {
  EXPECT_EQ(outline("\tcall\tsleep\n\tcall\t_setjmp\n\tret\n"), "call sleep; call _setjmp; ret");
  EXPECT_EQ(outline(std::string(kExit) + "\tjmp\t.LTHUNK0\n"), "jmp .LTHUNK0");
}

TEST(Rewrite, AColdPartBelongsToItsFunction) {
  for (const std::string name : {"f.cold", "\"f.cold\""}) {
    EXPECT_EQ(outline_after_entry("\tjmp\t.L2\n\t.section\t.text.unlikely\n" +
                                  function(name, std::string(kExit) + "\tret\n")),
              "ENTRY; jmp .L2; " + name + ":; RETURN; ret");
  }
}

TEST(Rewrite, ANestedFunctionsSledSeesTheCallersStackPointer) {
  EXPECT_EQ(outline(std::string("\tpushq\t%r10\n") + kEntry + "\tpopq\t%r10\n" + kExit + "\tret\n"),
            "ENTRY; RETURN; ret");
}

TEST(Rewrite, ANakedFunctionGetsNoSled) {
  EXPECT_EQ(outline_after_entry("#APP\n\tret\n#NO_APP\n\tud2\n"), "#APP; ret; #NO_APP; ud2");
}

TEST(Rewrite, InlineAssemblyAndStringsAreCopied) {
  const std::string users = std::string("#APP\n") + function("g", kEntry) + kExit +
                            "\tcall\tsleep\n#NO_APP\n\t.string\t\"\\tcall\\t__return__ # x\"\n";
  const std::string result =
      add_sleds(kFile + function("f", kEntry + users + kExit + "\tret\n")).value_or("");
  EXPECT_THAT(result, HasSubstr(users));
  EXPECT_THAT(result, HasSubstr(".Lftrace_sled1:"));
  EXPECT_THAT(result, Not(HasSubstr(".Lftrace_sled2:")));
}

TEST(Rewrite, HandWrittenAssemblyIsLeftAlone) {
  EXPECT_FALSE(add_sleds(function("f", std::string(kNopEntry) + kExit + "\tret\n")));
  EXPECT_FALSE(add_sleds(kFile + function("f", "1:\tcall\t__fentry__\n\tcall\tsleep\n\tret\n")));
}

TEST(Rewrite, CodeWithEntrySledsAloneStaysOutOfTheTable) {
  EXPECT_FALSE(add_sleds(kFile + function("f", std::string(kNopEntry) + "\tret\n")));
}

TEST(Rewrite, ASecondPassChangesNothing) {
  const auto once = add_sleds(kFile + function("f", std::string(kNopEntry) + "\tcall\tpause\n"));
  ASSERT_TRUE(once);
  EXPECT_FALSE(add_sleds(once.value_or("")));
}

TEST(Rewrite, EveryTruncationOfItsInputIsHandled) {
  const std::string whole =
      kFile + function("f", std::string("\tpushq\t%r10\n") + kEntry + "\tpopq\t%r10\n#APP\n" +
                                "\tnop\n#NO_APP\n\tcall\t_setjmp\n" + kExit + "\tjmp\tsqrt\n");
  const size_t hook_end = whole.find(kEntry) + sizeof kEntry - 2;
  for (size_t size = 0; size <= whole.size(); ++size) {
    EXPECT_EQ(add_sleds(whole.substr(0, size)).has_value(), size >= hook_end) << size;
  }
}

}  // namespace
}  // namespace ftrace::assembler
