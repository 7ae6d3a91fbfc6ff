# Tests of the tool's side of arguments and results. SEEDS=N or SEEDS=FIRST-LAST chooses other random
# programs than the usual.

SUITE_LIBS_values := $(FMT_LIBS)
$(call suite,values,$(call objects,$(wildcard test/values/*.cc) tool/values/language.cc), \
  $(TOOLCHAIN) $(FTRACE_TOOL))

# Its parameters are there only to be shown, and one of its arrays has no room for a NUL.
$(OBJ)/test/values/programs/shop.c.tidy: private FLAGS = -Wno-unused-parameter \
  -Wno-unterminated-string-initialization
