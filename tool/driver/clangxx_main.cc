// ftrace-clang++.

#include "tool/driver/driver.h"

int main(int argc, char** argv) { return ftrace::driver::drive("ftrace-clang++", argc, argv); }
