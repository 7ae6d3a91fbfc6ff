// A call to foreign code keeps the vector registers, in each way that this processor has.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>

#include "ftrace/arch/cpu.h"

namespace ftrace::test {
namespace {

using Lanes = std::array<uint64_t, 4>;

// The compiler must not use the vector register itself.
[[gnu::target("general-regs-only")]] void pass_through(Lanes* lanes, arch::VectorSave how,
                                                       void (*callee)(void*)) {
  asm volatile("vmovdqu (%0), %%ymm9" : : "r"(lanes) : "memory");
  ftrace_call_foreign(callee, nullptr, how);
  asm volatile("vmovdqu %%ymm9, (%0); vzeroupper" : : "r"(lanes) : "memory");
}

TEST(VectorSave, KeepsTheUpperLanesFromACalleeThatClearsThem) {
  using enum arch::VectorSave;
  if (!__builtin_cpu_supports("avx")) GTEST_SKIP() << "The processor has no AVX";
  constexpr Lanes kLanes = {1, 2, 3, 4};
  for (const arch::VectorSave how : {kWideXsave, arch::best_vector_save()}) {
    Lanes lanes = kLanes;
    pass_through(&lanes, how, [](void* /*unused*/) { asm volatile("vzeroall"); });
    EXPECT_EQ(lanes, kLanes) << static_cast<int>(how);
  }
}

// The callee is the first to use the upper sixteen registers, which are reset after it.
[[gnu::target("general-regs-only")]] void begin_to_use_high_registers(void* /*unused*/) {
  alignas(64) static char empty[4096];
  constexpr uint32_t kAllButSse = 0xe5;
  asm volatile("xrstor64 %0" : : "m"(empty), "a"(kAllButSse), "d"(0));
  const auto callee = [](void* /*unused*/) {
    asm volatile("vpternlogd $255, %zmm31, %zmm31, %zmm31");
  };
  ftrace_call_foreign(callee, nullptr, arch::best_vector_save());
}

TEST(VectorSave, TouchesNothingAboveItsStack) {
  if (!__builtin_cpu_supports("avx512f")) GTEST_SKIP() << "The processor has no AVX-512";
  constexpr size_t kBytes = 16 * arch::kPageBytes;
  const auto run = [] {
    auto* stack = static_cast<char*>(
        mmap(nullptr, 2 * kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(stack, kBytes, PROT_READ | PROT_WRITE);
    ftrace_call_on_stack(begin_to_use_high_registers, nullptr, stack + kBytes);
    _exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace ftrace::test
