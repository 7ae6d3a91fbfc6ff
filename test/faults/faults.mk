# Kills a traced program, makes the runtime's system calls fail, and runs the programs in programs/,
# which a tracer could harm or lose calls of.

# Reads logs and recordings back, here and in test/random.
TRACED_CALLS := $(call objects,test/random/traced_calls.cc) $(READER_OBJECTS) $(FTRACE_SHARED)

$(O)/test/inject: $(call objects,test/faults/inject.cc)
	$(link)

SUITE_LIBS_faults = $(READER_LIBS)
$(call suite,faults,$(call objects,$(wildcard test/faults/*_test.cc) test/runtime/traced.cc) \
  $(TRACED_CALLS),$(TOOLCHAIN) $(MINI_LIBC) $(FTRACE_TOOL) $(O)/test/inject)

$(OBJ)/test/faults/counted.c.tidy: private FLAGS = -D_GNU_SOURCE -Iftrace/include
$(OBJ)/test/faults/programs/%: private FLAGS = -D_GNU_SOURCE -Iftrace/include
