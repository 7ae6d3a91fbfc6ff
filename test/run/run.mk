# Tests of `ftrace run`. They build the programs that they run.

$(call suite,run,$(call objects,$(wildcard test/run/*.cc)),$(FTRACE_TOOL) $(TOOLCHAIN) $(MINI_LIBC))
