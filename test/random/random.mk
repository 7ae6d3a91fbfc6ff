# Random programs with known call trees. SEEDS=N or SEEDS=FIRST-LAST chooses others than the usual.

RANDOM_OBJECTS := $(call objects,test/random/generator.cc test/random/thread_calls.cc \
  test/random/disturbed_calls.cc $(wildcard test/random/*_test.cc test/modes/*.cc))

SUITE_LIBS_random = $(READER_LIBS)
$(call suite,random,$(RANDOM_OBJECTS) $(TRACED_CALLS),$(TOOLCHAIN) $(MINI_LIBC) $(FTRACE_TOOL))
