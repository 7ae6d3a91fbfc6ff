# Tests of --ftrace-syscalls: on either libc, in the reader, and against strace.

$(call suite,syscalls,$(call objects,$(wildcard test/syscalls/*.cc) test/reader/builder.cc) \
  $(FTRACE_SHARED),$(FTRACE_TOOL) $(TOOLCHAIN) $(MINI_LIBC))

$(OBJ)/test/syscalls/programs/%: private FLAGS = -D_GNU_SOURCE
