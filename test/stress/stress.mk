# `make stress`: large jobs, Redis, then the long runs of test/faults, test/hazards and test/random.
# Run it on a quiet machine. Each process gets 4 GiB of address space and files of 512 MiB, and each
# suite an hour.

SEEDS ?= 0-479
KILLS ?= 1000
CAPPED := timeout --foreground 3600 prlimit --as=4294967296 --fsize=536870912

STRESS_OBJECTS := $(call objects,test/stress/stress_test.cc)
$(STRESS_OBJECTS): | $(GTEST) $(FMT)
$(O)/test/stress: private LIBS = $(FMT_LIBS) $(GTEST_LIBS)
$(O)/test/stress: $(STRESS_OBJECTS) $(TEST_SUPPORT)
	$(link)

REDIS_OBJECTS := $(call objects,test/stress/redis_test.cc)
$(REDIS_OBJECTS): | $(GTEST)
$(O)/test/redis: private LIBS = $(GTEST_LIBS)
$(O)/test/redis: $(REDIS_OBJECTS) $(TEST_SUPPORT)
	$(link)

# It needs the network the first time.
REDIS := $(abspath $(O))/real-programs/redis/src
$(REDIS)/Makefile:
	$(Q)test/libc/debian/fetch $(O)/real-programs redis
$(REDIS)/redis-server: $(TOOLCHAIN) | $(REDIS)/Makefile
	$(call step,MAKE)
	$(Q)export MAKEFLAGS=; { make -C $(REDIS) distclean && make -C $(REDIS) -j$$(nproc) MALLOC=libc \
	  CC=$(abspath $(O))/bin/ftrace-cc redis-server redis-cli redis-benchmark; } >$@.log 2>&1 || \
	  { tail $@.log; exit 1; }

.PHONY: stress-redis
stress-redis: $(O)/test/redis $(REDIS)/redis-server $(FTRACE_TOOL)
	REDIS=$(REDIS) $(CAPPED) $(O)/test/redis --gtest_brief=1

# One recipe, so that nothing runs beside what is being measured.
.PHONY: stress
stress: $(addprefix $(O)/test/,stress redis attach faults inject hazards random values) $(FTRACE_TOOL) $(MINI_LIBC) \
    $(REDIS)/redis-server
	$(CAPPED) $(O)/test/stress
	REDIS=$(REDIS) $(CAPPED) $(O)/test/redis --gtest_brief=1
	ATTACHES=100 $(CAPPED) $(O)/test/attach --gtest_brief=1 --gtest_filter='AttachUnrebuilt.*'
	KILLS=$(KILLS) $(CAPPED) $(O)/test/faults --gtest_brief=1
	EVERY_MODE=1 $(CAPPED) $(O)/test/hazards --gtest_brief=1
	EVERY_MODE=1 $(CAPPED) $(O)/test/random --gtest_brief=1
	SEEDS=$(SEEDS) $(CAPPED) $(O)/test/random --gtest_brief=1
	SEEDS=$(SEEDS) ROUNDS=10 $(CAPPED) $(O)/test/values --gtest_brief=1

$(OBJ)/test/stress/%.c.tidy: private FLAGS = -Iftrace/include
