# `make bench [ONLY=TAGS] [ROUNDS=N]`; docs/performance.md has the tags and the method.
# The harness says which programs the chosen rows need, so that only those are built.

ROUNDS ?= 15

BENCH := $(O)/bench/bench
BENCH_OBJECTS := $(call objects,$(wildcard $(addprefix test/bench/, \
  harness/*.cc sections/*.cc tracers/*.cc) tool/system/*.cc))
$(filter $(OBJ)/test/%,$(BENCH_OBJECTS)) $(OBJ)/test/bench/main.o: | $(FMT)
# The harness only waits for other programs, so it is built with -O0 to compile quickly. The timing
# loops in floors.cc are the exception.
$(OBJ)/test/bench/%.o: private GCC_FLAGS = -O0
$(OBJ)/test/bench/harness/floors.o: private GCC_FLAGS = -O2

$(BENCH): private LIBS = $(FMT_LIBS)
$(BENCH): $(call listed,bench,$(OBJ)/test/bench/main.o $(BENCH_OBJECTS) $(TEST_SUPPORT))
	$(link)

BENCH_MAKE_FLAGS = --no-print-directory -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))

# Each single output is also measured in the latest release, which test/release/release.mk builds.
BENCH_RELEASE := $(lastword $(file <test/release/releases.txt))
BENCH_RELEASE_DIR := $(O)/releases/$(BENCH_RELEASE)
BENCH_ARGUMENTS = '$(ONLY)' '$(ROUNDS)' '$(filter $(BENCH_RELEASE),$(RELEASES_AT_HAND))'

.PHONY: bench bench-deps
bench-deps:
	@build/install-packages build/packages.txt test/bench/packages.txt

bench:
	$(Q)$(MAKE) $(BENCH_MAKE_FLAGS) $(BENCH)
	$(Q)needs=$$($(BENCH) needs $(BENCH_ARGUMENTS)) && \
	  $(MAKE) $(BENCH_MAKE_FLAGS) $(BENCH) $$(for file in $$needs; do echo $(O)/$$file; done)
	$(Q)$(BENCH) run $(BENCH_ARGUMENTS)

# Each workload is built in several ways, as WORKLOAD-KIND. For each kind: the compiler, what
# compiling needs, and what linking needs.
BENCH_PROGRAMS := $(O)/bench/programs
BENCH_PARTS := $(OBJ)/bench
BENCH_KINDS := plain sleds mini released-sleds released-mini pg hooks xray

BENCH_CC_plain = $(GCC)
BENCH_CC_sleds = FTRACE_CC='$(GCC)' $(FTRACE_CC)
BENCH_CC_mini = $(BENCH_CC_sleds) --libc=mini
BENCH_CC_released-sleds = FTRACE_CC='$(GCC)' $(BENCH_RELEASE_DIR)/installed/bin/ftrace-cc
BENCH_CC_released-mini = $(BENCH_CC_released-sleds) --libc=mini
# -fprofile is -pg without gprof's start-up code.
BENCH_CC_pg = $(GCC) -fprofile
BENCH_CC_hooks = $(GCC) -finstrument-functions -no-pie -fno-pie
BENCH_CC_xray = clang -fxray-instrument -fxray-instruction-threshold=1
BENCH_COMPILES_WITH_sleds := $(DRIVERS)
BENCH_COMPILES_WITH_mini := $(DRIVERS) $(MINI_HEADERS)
BENCH_COMPILES_WITH_released-sleds := $(BENCH_RELEASE_DIR)/installed.stamp
BENCH_COMPILES_WITH_released-mini := $(BENCH_RELEASE_DIR)/installed.stamp
BENCH_LINKS_WITH_sleds := $(TOOLCHAIN)
BENCH_LINKS_WITH_mini := $(MINI_LIBC) $(MINI)/libm.a
BENCH_LINKS_WITH_xray := $(BENCH_PARTS)/xray/xray_flight_recorder.o

# A section for each function lets the linker lay Duktape out in many ways.
BENCH_FLAGS := -O2 -ffunction-sections -I $(DUKTAPE_DIR)
$(BENCH_PARTS)/%/recursion.o: private BENCH_FLAGS += -fno-inline -fno-optimize-sibling-calls

# duktape-KIND.SEED has its functions in the order that SEED gives.
duktape_builds = $(addprefix $(BENCH_PROGRAMS)/duktape-$1,.1 .2 .3 .4 .5 .6 .7 .8) \
  $(BENCH_PROGRAMS)/duktape-$1
layout_flags = $(patsubst .%,-fuse-ld=lld -Xlinker '--shuffle-sections=.text*=%',$(suffix $(@F)))

define bench_object
$(BENCH_PARTS)/$1/$(basename $(notdir $2)).o: $(wildcard $2) $(SETTINGS) $(BENCH_COMPILES_WITH_$1) | $3
	$$(call step,CC)
	$(Q)$(BENCH_CC_$1) $$(BENCH_FLAGS) -c $2 -o $$@
endef

define bench_kind
$(call bench_object,$1,test/bench/programs/recursion.c)
$(call bench_object,$1,examples/js/main.c,$(DUKTAPE))
$(call bench_object,$1,$(DUKTAPE_DIR)/duktape.c,$(DUKTAPE))
$(BENCH_PROGRAMS)/recursion-$1: $(BENCH_PARTS)/$1/recursion.o
$(call duktape_builds,$1): $(BENCH_PARTS)/$1/duktape.o $(BENCH_PARTS)/$1/main.o
$(BENCH_PROGRAMS)/recursion-$1 $(call duktape_builds,$1): $(BENCH_LINKS_WITH_$1)
	$$(call step,LINK)
	$(Q)$(BENCH_CC_$1) $$(filter %.o,$$^) $$(layout_flags) -pthread -lm -o $$@
endef
$(foreach k,$(BENCH_KINDS),$(eval $(call bench_kind,$k)))

# WORKLOAD-KIND-PART has programs/PART.c linked in, which acts before main.
define bench_with_part
$(call bench_object,$1,test/bench/programs/$2.c)
$(BENCH_PROGRAMS)/recursion-$1-$2: $(BENCH_PARTS)/$1/recursion.o
$(BENCH_PROGRAMS)/duktape-$1-$2: $(BENCH_PARTS)/$1/duktape.o $(BENCH_PARTS)/$1/main.o
$(BENCH_PROGRAMS)/recursion-$1-$2 $(BENCH_PROGRAMS)/duktape-$1-$2: $(BENCH_PARTS)/$1/$2.o \
    $(BENCH_LINKS_WITH_$1)
	$$(call step,LINK)
	$(Q)$(BENCH_CC_$1) $$(filter %.o,$$^) -pthread -lm -o $$@
endef
$(foreach k,sleds released-sleds,$(eval $(call bench_with_part,$k,handler)))
$(eval $(call bench_with_part,sleds,stopped))
$(OBJ)/test/bench/programs/handler.c.tidy: private FLAGS = -I ftrace/include
$(eval $(call bench_object,xray,test/bench/programs/xray_flight_recorder.cpp))

$(BENCH_PROGRAMS)/plain_write: test/bench/programs/plain_write.c $(SETTINGS)
	$(call step,CC)
	$(Q)$(GCC) -O2 $(WARNINGS) $< -o $@

$(OBJ)/test/bench/programs/marker.c.tidy: private FLAGS = -I ftrace/include -DMARKED
$(BENCH_PROGRAMS)/loop-marked: private BENCH_FLAGS += -DMARKED
$(BENCH_PROGRAMS)/loop-marked $(BENCH_PROGRAMS)/loop-unmarked: test/bench/programs/marker.c $(TOOLCHAIN)
	$(call step,CC)
	$(Q)$(BENCH_CC_sleds) $(BENCH_FLAGS) -falign-loops=64 $< -o $@

$(OBJ)/test/bench/programs/libc_cases.c.tidy: private FLAGS = -D_GNU_SOURCE
$(BENCH_PROGRAMS)/libc_cases-mini: $(BENCH_LINKS_WITH_mini)
$(BENCH_PROGRAMS)/libc_cases-mini $(BENCH_PROGRAMS)/libc_cases-plain: \
    $(BENCH_PROGRAMS)/libc_cases-%: test/bench/programs/libc_cases.c $(SETTINGS)
	$(call step,CC)
	$(Q)$(BENCH_CC_$*) -O2 -D_GNU_SOURCE $(WARNINGS) $< -o $@

$(BENCH_PROGRAMS)/sleeper: test/bench/programs/sleeper.c $(TOOLCHAIN)
	$(call step,CC)
	$(Q)$(BENCH_CC_sleds) -O2 $< -o $@

$(BENCH_PROGRAMS)/system_calls: test/bench/programs/system_calls.c $(TOOLCHAIN) $(FTRACE_TOOL)
	$(call step,CC)
	$(Q)$(BENCH_CC_sleds) -O2 $< -o $@

$(BENCH_PROGRAMS)/values-sleds: $(TOOLCHAIN) $(FTRACE_TOOL)
$(BENCH_PROGRAMS)/values-sleds $(BENCH_PROGRAMS)/values-pg: \
    $(BENCH_PROGRAMS)/values-%: test/bench/programs/values.c $(SETTINGS)
	$(call step,CC)
	$(Q)$(BENCH_CC_$*) -O2 -g $< -o $@

$(BENCH_PROGRAMS)/hello-stripped: test/bench/programs/hello.c $(MINI_LIBC)
	$(call step,CC)
	$(Q)$(BENCH_CC_mini) -O2 -s $< -o $@

$(BENCH_PROGRAMS)/many-functions: test/bench/programs/many-functions $(TOOLCHAIN)
	$(call step,GEN)
	$(Q)FTRACE_CXX='$(GXX)' $< $@ $(FTRACE_CXX)

$(BENCH_PROGRAMS)/stb_image_write.c: | $(STB)
	$(call step,COPY)
	$(Q)cp $(STB_DIR)/stb_image_write.h $@

$(BENCH_PROGRAMS)/crowd: test/bench/programs/crowd.c $(TOOLCHAIN)
	$(call step,CC)
	$(Q)$(BENCH_CC_sleds) -O2 -fno-inline -fno-optimize-sibling-calls -pthread $< -o $@

# CPython on the mini libc, from Debian's source. It is compiled once, which needs the network, and
# linked again whenever the runtime changes. It finds its library beside itself.
BENCH_SOURCES := $(O)/bench/sources
BENCH_WITH_DRIVERS = PATH='$(abspath $(O))/bin':$$PATH MAKEFLAGS=
$(BENCH_SOURCES)/python.stamp: | $(MINI_LIBC) $(MINI)/libm.a
	$(call step,GEN)
	$(Q)test/libc/debian/fetch $(@D) python3.11
	$(Q)$(BENCH_WITH_DRIVERS) CC='ftrace-cc --libc=mini' CFLAGS='-O2 -g0' \
	  test/libc/debian/build $(@D)/python3.11 python3.11 >$@.log 2>&1 || { tail $@.log; exit 1; }
	@touch $@
$(BENCH_SOURCES)/python3.11/python: $(BENCH_SOURCES)/python.stamp $(BENCH_LINKS_WITH_mini)
	$(call step,LINK)
	$(Q)rm -f $@ && $(BENCH_WITH_DRIVERS) make -s -C $(@D) -o Programs/python.o -o libpython3.11.a python

# Lua, from Debian's source.
$(BENCH_SOURCES)/lua.stamp:
	$(call step,GEN)
	$(Q)test/libc/debian/fetch $(@D) lua5.4
	@touch $@

define bench_lua
$(BENCH_PARTS)/$1/lua.o: $(BENCH_SOURCES)/lua.stamp $(SETTINGS) | $(BENCH_COMPILES_WITH_$1)
	$$(call step,CC)
	$(Q)$(BENCH_CC_$1) -O2 -DLUA_USE_POSIX -r -nostdlib -o $$@ \
	  $$$$(ls $(BENCH_SOURCES)/lua5.4/src/*.c | grep -v luac.c)
$(BENCH_PROGRAMS)/lua-$1: $(BENCH_PARTS)/$1/lua.o $(BENCH_LINKS_WITH_$1)
	$$(call step,LINK)
	$(Q)$(BENCH_CC_$1) $$< -lm -o $$@
endef
$(foreach k,sleds pg,$(eval $(call bench_lua,$k)))
