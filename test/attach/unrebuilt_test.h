// The fixture for attaching to a program that has no runtime in it.
#pragma once

#include "test/attach/attach_test.h"

namespace ftrace::test {

class AttachUnrebuilt : public Attach {
 protected:
  void start_awkward(const std::string& mode) { start({build_plain("awkward.c"), mode}); }

  std::string ftrace(const Arguments& words) const {
    const Outcome outcome = workspace_.run(Arguments{built_path("bin/ftrace")} + words);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  void expect_refusal(const std::string& words) {
    const Outcome outcome = attach({"--for=1ms"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("ftrace: cannot trace process " + std::to_string(pid())));
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
};

}  // namespace ftrace::test
