# Tests of `ftrace view`, in headless Chromium too, and of the exports that feed other engines.

SUITE_LIBS_view = $(READER_LIBS) $(VIEW_LIBS)
$(call suite,view,$(call objects,$(wildcard test/view/*.cc) test/reader/builder.cc) \
  $(VIEW_OBJECTS) $(READER_OBJECTS) $(FTRACE_SHARED),$(FTRACE_TOOL) $(EXAMPLES)/server)
$(OBJ)/test/view/%.o: private GCC_FLAGS = -O0
