// ftrace-cc. The name is built in, so that a link to it may have any other.

#include "tool/driver/driver.h"

int main(int argc, char** argv) { return ftrace::driver::drive("ftrace-cc", argc, argv); }
