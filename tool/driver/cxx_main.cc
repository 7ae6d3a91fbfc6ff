// ftrace-c++.

#include "tool/driver/driver.h"

int main(int argc, char** argv) { return ftrace::driver::drive("ftrace-c++", argc, argv); }
