# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS under ASan and UBSan; `make fuzz-NAME`
# runs one. The corpus grows in $(O)/fuzz/corpus/NAME/, and an input that fails is left in
# $(O)/fuzz/. To run it again: $(O)/fuzz/NAME FILE

FUZZ_SECONDS ?= 60
FUZZ := $(O)/fuzz
# clang and GCC mangle a name in {fmt}'s library differently, so {fmt} is used header-only.
FUZZ_CXX := clang++ -gline-tables-only -O1 -D_GLIBCXX_ASSERTIONS -DFMT_HEADER_ONLY \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_PACKAGES := $(call require,clang,/usr/bin/clang++) $(FMT) $(LIBDW) $(PROTOZERO) $(ZLIB) $(ZYDIS)

$(OBJ)/sanitized/%.o: %.cc test/fuzz/fuzz.mk $(SETTINGS) | $(FUZZ_PACKAGES)
	$(call step,CLANG)
	$(Q)$(FUZZ_CXX) $(CXX_STANDARD) -iquote . -DFTRACE_VERSION='"$(VERSION)"' -MD -MP -c $< -o $@

$(FUZZ)/shrink_recording: $(OBJ)/test/fuzz/shrink_recording.o
	$(link)

$(FUZZ)/seeded: test/fuzz/make-seeds test/fuzz/seed.c $(FUZZ)/shrink_recording $(TOOLCHAIN) \
    $(FTRACE_TOOL)
	$(call step,SEED)
	$(Q)$< $(O) $(FUZZ)/corpus
	@touch $@

# libFuzzer's entropic schedule is off because it takes two thirds of the reader's targets' time.
# $(call fuzz_target,NAME,SOURCES,LONGEST INPUT,LIBRARIES)
fuzz_target = $(eval $(call fuzz_rules,$1,$2,$3,$4))
define fuzz_rules
$(FUZZ)/$1: $(patsubst %.cc,$(OBJ)/sanitized/%.o,test/fuzz/fuzzer.cc $2)
	$$(call step,LINK)
	$(Q)$(FUZZ_CXX) $$^ $4 -o $$@
.PHONY: fuzz-$1
fuzz: fuzz-$1
fuzz-$1: $(FUZZ)/$1 $(FUZZ)/seeded
	$$< -max_total_time=$(FUZZ_SECONDS) -max_len=$3 -timeout=20 -close_fd_mask=2 -verbosity=0 \
	  -entropic=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix=$(FUZZ)/$1- $(FUZZ)/corpus/$1
endef

FUZZED_SHARED := $(FTRACE_SHARED:$(OBJ)/%.o=%.cc)
FUZZED_BASE := $(FUZZED_SHARED) $(addprefix ftrace/base/,seccomp.cc system.cc text.cc)
FUZZED_FLAGS := $(FUZZED_BASE) ftrace/control/flags.cc ftrace/control/command_line.cc
FUZZED_ELF := $(FUZZED_BASE) $(addprefix ftrace/,base/memory.cc base/segments.cc base/sort.cc \
  program/elf_file.cc program/image.cc program/name_list.cc patch/discover.cc \
  patch/site_sources.cc) \
  $(RUNTIME_ARCH)/sled_code.cc
FUZZED_PLAN := $(addprefix ftrace/,base/segments.cc plans/plan_file.cc program/elf_file.cc \
  program/image.cc program/unwind_entry.cc) $(RUNTIME_ARCH)/sled_code.cc
FUZZED_READER := $(FUZZED_SHARED) $(READER_SOURCES) $(FLAME_PAGE)

FUZZED_PLANNER := $(FUZZED_SHARED) \
  $(filter-out %/cache.cc %/module_file.cc %/request.cc,$(PLANNER_SOURCES))

.PHONY: fuzz
$(call fuzz_target,names,test/fuzz/names.cc $(FUZZED_SHARED),2048)
$(call fuzz_target,flags,test/fuzz/flags.cc $(FUZZED_FLAGS),512)
$(call fuzz_target,value_language,test/fuzz/value_language.cc tool/values/language.cc,512)
$(call fuzz_target,elf,test/fuzz/elf.cc $(FUZZED_ELF),16384)
$(call fuzz_target,plan,test/fuzz/plan.cc $(FUZZED_PLAN),16384)
$(call fuzz_target,planner,test/fuzz/planner.cc $(FUZZED_PLANNER),24576,$(ZYDIS_LIBS) $(LIBDW_LIBS))
$(call fuzz_target,recording,test/fuzz/trace.cc $(FUZZED_READER),16384,$(READER_LIBS))
$(call fuzz_target,call_log,test/fuzz/trace.cc $(FUZZED_READER),4096,$(READER_LIBS))
$(OBJ)/test/fuzz/seed.c.tidy: private FLAGS = -I ftrace/include
