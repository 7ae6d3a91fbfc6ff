# Tests of values in the running program: capture, each output, reading memory safely, the formatter
# and the manual's page. test/values has those of types and places.

$(call suite,capture,$(call objects,$(wildcard test/capture/*.cc) test/runtime/traced.cc) \
  $(FTRACE_SHARED),$(FTRACE_TOOL) $(TOOLCHAIN) $(MINI_LIBC) $(EXAMPLES)/server $(EXAMPLES)/words)

$(OBJ)/test/capture/programs/%: private FLAGS = -D_GNU_SOURCE -Iftrace/include
