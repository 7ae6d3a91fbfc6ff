# `make test` builds and runs every suite; `make test-NAME` runs one.
# GoogleTest's own variables work: GTEST_FILTER='CallStack.*' make test-runtime

TEST_FLAGS = -DFTRACE_SOURCE_DIR='"$(CURDIR)"' -DFTRACE_BUILD_DIR='"$(abspath $(O))"'
$(OBJ)/test/%: private FLAGS = $(TEST_FLAGS)
# GoogleTest's macros take twice as long to compile when optimised, and gain nothing.
$(OBJ)/test/%_test.o: private GCC_FLAGS = -O0 -include $(TEST_HEADERS)

# Reading the libraries' headers would be more than half of each test's compile.
TEST_HEADERS := $(OBJ)/test/libraries.h
$(TEST_HEADERS).gch: $(SETTINGS) test/test.mk | $(GTEST) $(FMT)
	$(call step,CXX)
	$(Q)printf '#include <%s>\n' filesystem fmt/format.h gmock/gmock.h >$(TEST_HEADERS)
	$(Q)$(GXX) $(CXX_STANDARD) $(MODE_FLAGS) -O0 -x c++-header $(TEST_HEADERS) -o $@
$(call objects,$(call find,test,*_test.cc)): $(TEST_HEADERS).gch

TEST_SUPPORT := $(call objects,$(wildcard test/support/*.cc))

# $(call suite,NAME,OBJECTS,WHAT IT RUNS): the program $(O)/test/NAME and the target test-NAME.
# Libraries besides GoogleTest go in SUITE_LIBS_NAME.
suite = $(eval $(call suite_rules,$(strip $1),$2,$3))
define suite_rules
$(O)/test/$1: private LIBS = $$(SUITE_LIBS_$1) $(GTEST_LIBS)
$(O)/test/$1: $(call listed,test-$1,$2 $(TEST_SUPPORT))
	$$(link)
$(filter $(OBJ)/test/%,$2): | $(GTEST)
.PHONY: test-$1
test: test-$1
test-$1: $(O)/test/$1 $3
	$(O)/test/$1 --gtest_brief=1
endef

.PHONY: test
include $(sort $(wildcard test/*/*.mk))
