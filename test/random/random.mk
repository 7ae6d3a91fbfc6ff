# Random programs with known call trees. SEEDS=N or SEEDS=FIRST-LAST chooses others than the usual.

RANDOM_OBJECTS := $(call objects,$(wildcard test/random/*_test.cc test/modes/*.cc) \
  $(addprefix test/random/,budget disturbed_calls generator skipping thread_calls trace_check))

SUITE_LIBS_random = $(READER_LIBS)
$(call suite,random,$(RANDOM_OBJECTS) $(TRACED_CALLS),$(TOOLCHAIN) $(MINI_LIBC) $(FTRACE_TOOL))
