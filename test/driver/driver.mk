# The drivers and the assembler wrapper.

SUITE_LIBS_driver = $(FMT_LIBS)
$(OBJ)/test/driver/flow_checker.o: | $(FMT)
$(call suite,driver, \
  $(call objects,$(wildcard test/driver/*.cc)) $(DRIVER_OBJECTS) $(FTRACE_SHARED), \
  $(TOOLCHAIN) $(MINI_LIBC) $(FTRACE_TOOL))

$(OBJ)/test/driver/%: private FLAGS = $(TEST_FLAGS) -DGTEST_SOURCE_DIR='"$(GTEST_SOURCE_DIR)"'
$(OBJ)/test/driver/programs/%: private FLAGS = -D_GNU_SOURCE -Iftrace/include
