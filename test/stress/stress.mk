# `make stress`: large jobs, then the long runs of test/faults, test/hazards and test/random. Run it
# on a quiet machine. Each process gets 4 GiB of address space and files of 512 MiB, and each suite
# an hour.

SEEDS ?= 0-479
KILLS ?= 1000
CAPPED := timeout --foreground 3600 prlimit --as=4294967296 --fsize=536870912

STRESS_OBJECTS := $(call objects,test/stress/stress_test.cc)
$(STRESS_OBJECTS): | $(GTEST) $(FMT)
$(O)/test/stress: private LIBS = $(FMT_LIBS) $(GTEST_LIBS)
$(O)/test/stress: $(STRESS_OBJECTS) $(TEST_SUPPORT)
	$(link)

# One recipe, so that nothing runs beside what is being measured.
.PHONY: stress
stress: $(addprefix $(O)/test/,stress faults inject hazards random) $(FTRACE_TOOL) $(MINI_LIBC)
	$(CAPPED) $(O)/test/stress
	KILLS=$(KILLS) $(CAPPED) $(O)/test/faults --gtest_brief=1
	EVERY_MODE=1 $(CAPPED) $(O)/test/hazards --gtest_brief=1
	EVERY_MODE=1 $(CAPPED) $(O)/test/random --gtest_brief=1
	SEEDS=$(SEEDS) $(CAPPED) $(O)/test/random --gtest_brief=1

$(OBJ)/test/stress/%.c.tidy: private FLAGS = -Iftrace/include
