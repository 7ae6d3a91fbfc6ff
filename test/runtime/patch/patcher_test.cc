// Finding and patching sleds, in a page of code that the test writes and runs.

#include "ftrace/patch/patcher.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <string>
#include <vector>

#include "ftrace/arch/code.h"
#include "ftrace/base/bytes.h"
#include "ftrace/patch/discover.h"

// Stubs that only note what reached them.
extern "C" {
const ftrace::Function* patcher_test_entered;
int patcher_test_exits;
void patcher_test_entry();
void patcher_test_exit();
}
asm(R"(
  .pushsection .text
patcher_test_entry:
  mov %rcx, patcher_test_entered(%rip)
  pop %rcx
  ret
patcher_test_exit:
  incl patcher_test_exits(%rip)
  ret
  .popsection)");

namespace ftrace::test {
namespace {

using namespace std::string_literals;

const std::string kNop = "\x0f\x1f\x44\x00\x00"s;
const std::string kReturnSeven = "\xb8\x07\0\0\0"s;  // mov $7, %eax
const std::string kRet = "\xc3";

class SledPatching : public testing::Test {
 protected:
  static constexpr size_t kPage = arch::kPageBytes;

  SledPatching() {
    patcher_test_entered = nullptr;
    patcher_test_exits = 0;
    module_.image = Image(address_of(page_), {&segment_, 1});
  }
  ~SledPatching() override {
    free_thunks(module_);
    munmap(page_, kPage);
    arena_.free_all();
  }

  // Returns its offset.
  size_t add_function(const std::string& name, const std::string& code) {
    add_symbol(name, code_.size(), code.size());
    code_ += code;
    return code_.size() - code.size();
  }

  void add_symbol(const std::string& name, size_t offset, size_t size) {
    symbols_ += bytes_of(Elf64_Sym{static_cast<uint32_t>(names_.size()),
                                   ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, offset, size});
    names_ += name + '\0';
  }

  void list_sled(size_t offset, SledKind kind) {
    SledRecord& record = table_[listed_++];
    record = {static_cast<int32_t>(page_ + offset - reinterpret_cast<char*>(&record)), kind};
  }

  Discovery load() {
    store_text(page_, code_);
    mprotect(page_, kPage, PROT_READ | PROT_EXEC);
    ModuleLink link = {};
    link.sleds = {table_, table_ + listed_};
    uint32_t last_id = 0;
    return discover(link, {symbols_, names_}, arena_, last_id, module_);
  }

  static Stubs stubs(void (*entry_stub)() = patcher_test_entry) {
    const uintptr_t entry = address_of(entry_stub);
    const uintptr_t exit = address_of(patcher_test_exit);
    return {entry, exit, exit, entry, entry, exit, exit};
  }

  long turn_on() {
    Patcher patcher(module_);
    for (size_t i = 0; i < module_.functions.size(); i++) patcher.turn_on(i, stubs());
    return patcher.commit();
  }
  long turn_on(size_t function, const Stubs& to = stubs()) {
    Patcher patcher(module_);
    patcher.turn_on(function, to);
    return patcher.commit();
  }
  long turn_off(size_t function) {
    Patcher patcher(module_);
    patcher.turn_off(function);
    return patcher.commit();
  }

  int run(size_t offset) const { return reinterpret_cast<int (*)()>(page_ + offset)(); }
  std::string code_now() const { return {page_, code_.size()}; }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const Function* function : module_.functions) all.emplace_back(function->name());
    return all;
  }

  std::string code_;
  Module module_ = {};

 private:
  char* page_ = sys::map(kPage);
  SledRecord* table_ = reinterpret_cast<SledRecord*>(page_ + kPage / 2);
  size_t listed_ = 0;
  Elf64_Phdr segment_ = {PT_LOAD, PF_R | PF_X, 0, 0, 0, kPage, kPage, kPage};
  std::string symbols_;
  std::string names_;
  Arena arena_ = {};
};

TEST_F(SledPatching, LeadsEntriesAndListedExitsToTheirStubsAndRestoresTheNops) {
  const size_t seven = add_function("seven", kNop + kReturnSeven + kNop + kRet);
  list_sled(seven, SledKind::kEntry);
  list_sled(seven + 10, SledKind::kReturn);
  load();
  ASSERT_EQ(turn_on(), 0);
  EXPECT_EQ(run(seven), 7);
  ASSERT_NE(patcher_test_entered, nullptr);
  EXPECT_EQ(patcher_test_entered->name(), "seven");
  EXPECT_EQ(patcher_test_exits, 1);

  ASSERT_EQ(turn_off(0), 0);
  EXPECT_EQ(code_now(), code_);
}

TEST_F(SledPatching, WithNoTableFindsEntriesBySymbolsAndNeverGuessesAnExit) {
  const size_t plain = add_function("plain", kNop + kReturnSeven + kNop + kRet);
  const size_t padded = add_function("padded", "\xf3\x0f\x1e\xfa" + kNop + kReturnSeven + kRet);
  add_function("no_sled", kReturnSeven + kRet);
  load();
  EXPECT_THAT(names(), testing::ElementsAre("plain", "padded"));
  ASSERT_EQ(turn_on(), 0);
  EXPECT_EQ(run(plain) + run(padded), 14);
  EXPECT_EQ(patcher_test_entered, module_.functions[1]);
  EXPECT_EQ(patcher_test_exits, 0);
}

TEST_F(SledPatching, ASymbolThatPointsAtPaddingInAnotherFunctionIsCorrupt) {
  const size_t leaf = add_function("leaf", kReturnSeven + kNop + kRet);
  add_symbol("stray", leaf + 5, 6);
  EXPECT_EQ(load().corrupt_symbols, 1U);
  ASSERT_EQ(turn_on(), 0);
  EXPECT_EQ(code_now(), code_);
}

TEST_F(SledPatching, LeavesAListedSledThatHoldsABreakpoint) {
  const size_t stopped = add_function("stopped", "\xcc" + kNop.substr(1) + kRet);
  list_sled(stopped, SledKind::kEntry);
  load();
  ASSERT_EQ(turn_on(), 0);
  EXPECT_EQ(code_now(), code_);
}

TEST_F(SledPatching, LeavesAFunctionThatIsNotSelected) {
  add_function("skipped", kNop + kRet);
  const size_t chosen = add_function("chosen", kNop + kRet);
  load();
  ASSERT_EQ(turn_on(1), 0);
  EXPECT_EQ(code_now().substr(0, chosen), code_.substr(0, chosen));
  EXPECT_NE(code_now().substr(chosen), code_.substr(chosen));
}

TEST_F(SledPatching, TurnsOneFunctionOffAndLeavesTheOtherOn) {
  const size_t first = add_function("first", kNop + kRet);
  const size_t second = add_function("second", kNop + kRet);
  load();
  ASSERT_EQ(turn_on(), 0);
  ASSERT_EQ(turn_off(0), 0);
  run(first);
  EXPECT_EQ(patcher_test_entered, nullptr);
  run(second);
  EXPECT_EQ(patcher_test_entered, module_.functions[1]);
}

TEST_F(SledPatching, UsesItsThunksAgainWhateverIsSelected) {
  add_function("first", kNop + kRet);
  add_function("second", kNop + kRet);
  load();
  ASSERT_EQ(turn_on(0), 0);
  const std::string first_time = code_now();
  ASSERT_EQ(turn_off(0) | turn_on(1) | turn_off(1) | turn_on(0), 0);
  EXPECT_EQ(code_now(), first_time);
  EXPECT_EQ(module_.thunks->next, nullptr);
}

TEST_F(SledPatching, ASledThatIsOnKeepsItsTarget) {
  add_function("busy", kNop + kRet);
  load();
  ASSERT_EQ(turn_on(0), 0);
  const std::string before = code_now();
  ASSERT_EQ(turn_on(0, stubs(patcher_test_exit)), 0);
  EXPECT_EQ(code_now(), before);
}

TEST_F(SledPatching, FreedThunksAreUnmapped) {
  add_function("gone", kNop + kRet);
  load();
  ASSERT_EQ(turn_on(0) | turn_off(0), 0);
  const uintptr_t thunks = address_of(module_.thunks->code);
  ASSERT_TRUE(sys::is_readable(thunks));
  free_thunks(module_);
  EXPECT_FALSE(sys::is_readable(thunks));
}

TEST_F(SledPatching, DecodesWhereATailCallGoes) {
  add_function("jumps", "\xeb\x10"s + "\x0f\x85\x20\0\0\0"s + "\xff\x60\x18" + "\xff\x24\x24");
  load();
  const uintptr_t start = module_.image.bias();
  const auto decode = [&](size_t offset) {
    return decode_tail_jump(module_.image, module_.image, start + offset);
  };
  EXPECT_EQ(decode(0).kind, TailJump::kDirect);
  EXPECT_EQ(decode(0).address, start + 0x12);
  EXPECT_EQ(decode(2).address, start + 0x28);
  EXPECT_EQ(decode(2).condition, 5);
  EXPECT_EQ(decode(8).operand, "\x60\x18");        // jmp *24(%rax)
  EXPECT_EQ(decode(11).kind, TailJump::kUnknown);  // jmp *(%rsp)
}

// The sled's bytes after each step.
std::vector<std::string> steps(std::string code, SledShape shape, int32_t distance) {
  std::vector<std::string> states;
  for (const PatchStep step : {PatchStep::kNeutralise, PatchStep::kBody, PatchStep::kHead}) {
    const CodeChange change = plan_change(code.data(), shape, distance, step);
    states.push_back(code.replace(change.offset, change.size, change.bytes, change.size));
  }
  return states;
}

TEST(SledCode, IsOneWholeInstructionAfterEachStep) {
  const std::string call = "\xe8\x11\x22\x33\0"s;
  EXPECT_THAT(steps(kNop, SledShape::kNop, 0x332211 + 5),
              testing::ElementsAre("\xa9\x1f\x44\0\0"s, "\xa9\x11\x22\x33\0"s, call));
  EXPECT_THAT(steps(call, SledShape::kNop, 0),
              testing::ElementsAre("\xa9\x11\x22\x33\0"s, "\xa9\x1f\x44\0\0"s, kNop));
}

TEST(SledCode, ClangsSledKeepsItsBodyForAThreadThatHasYetToReturnIntoIt) {
  const std::string on =
      steps(kRet + std::string(10, '\x90'), SledShape::kXrayReturn, 0x105).back();
  EXPECT_EQ(on.substr(0, 6), "\xe8\0\1\0\0\xc3"s);
  EXPECT_EQ(steps(on, SledShape::kXrayReturn, 0).back(), kRet + on.substr(1));
}

}  // namespace
}  // namespace ftrace::test
