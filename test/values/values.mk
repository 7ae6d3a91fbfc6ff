# Tests of the tool's side of arguments and results. SEEDS=N or SEEDS=FIRST-LAST chooses other random
# programs than the usual.

SUITE_LIBS_values := $(FMT_LIBS)
$(call suite,values,$(call objects,$(wildcard test/values/*.cc) tool/values/language.cc), \
  $(TOOLCHAIN) $(FTRACE_TOOL))
