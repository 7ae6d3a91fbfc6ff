#include "ftrace/base/process_page.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ftrace {
namespace {

TEST(UnforkedValue, IsZeroInAChildAndStaysInItsParent) {
  static UnforkedValue<int> value;
  value.get() = 5;
  const pid_t child = fork();
  if (child == 0) _exit(value.get() + 1);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 1);
  EXPECT_EQ(value.get(), 5);
}

TEST(UnforkedValue, ACountThatAChildInheritsHalfDoneEndsAtZero) {
  static UnforkedValue<int> count;
  count.get()++;
  const pid_t child = fork();
  count.count_down();
  if (child == 0) _exit(count.get() + 2);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 2);
  EXPECT_EQ(count.get(), 0);
}

}  // namespace
}  // namespace ftrace
