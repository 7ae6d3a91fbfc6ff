#include "test/hazards/builds.h"

namespace ftrace::test {

std::vector<Build> builds() {
  return {
      {"pie", kPie, {"-fPIE", "-pie"}},
      {"no_pie", kNoPie, {"-fno-pie", "-no-pie"}},
      {"static", kStatic, {"-static"}},
      {"mini", kMini, {"--libc=mini"}},
      {"clang", kClang, {}, {"FTRACE_CC=clang", "FTRACE_CXX=clang++"}},
      {"unrebuilt", kUnrebuilt, {"-fPIE", "-pie"}, {}, {"gcc", "g++"}},
      {"unrebuilt_clang", kUnrebuilt, {"-fno-pie", "-no-pie"}, {}, {"clang", "clang++"}, true},
  };
}

}  // namespace ftrace::test
