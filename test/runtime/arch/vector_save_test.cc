// A call to foreign code keeps the vector registers, in each way that this processor has.
#include <gtest/gtest.h>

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

}  // namespace
}  // namespace ftrace::test
