# `make lint`: clang-format, clang-tidy and shellcheck over all code. Each source has a stamp,
# $(OBJ)/SOURCE.tidy, so only what changed is checked again. `make format` rewrites in place.

# Older versions run every check over the system's headers too, which takes three times as long.
CLANG_TIDY ?= clang-tidy-22

CODE_FOLDERS := build crt libc ftrace tool third_party test examples
COMPILED := $(foreach p,*.cc *.cpp *.c,$(call find,$(CODE_FOLDERS),$p))
FORMATTED := $(COMPILED) $(call find,$(CODE_FOLDERS),*.h)
SCRIPTS = $(shell grep -rlE '^\#!.*[/ ](ba)?sh$$' .ci $(CODE_FOLDERS))

.PHONY: lint-deps
lint-deps:
	@build/install-packages build/packages.txt build/lint-packages.txt

.PHONY: lint lint-format lint-layers lint-scripts lint-tidy format
lint: lint-format lint-layers lint-scripts lint-tidy

lint-format:
	$(Q)clang-format --dry-run -Werror $(FORMATTED)

format:
	$(Q)clang-format -i $(FORMATTED)

lint-layers:
	$(Q)build/check-layers

lint-scripts:
	$(Q)shellcheck $(SCRIPTS)

lint-tidy: $(COMPILED:%=$(OBJ)/%.tidy)

# In a test, the analyser would spend two thirds of the linter's time on the paths inside GoogleTest's
# assertions. There it follows only small callees.
SHALLOW_ANALYSIS := -Xclang -analyzer-config -Xclang mode=shallow
# In the tools it would spend as much on the paths inside the standard containers.
BRIEF_ANALYSIS := -Xclang -analyzer-config -Xclang max-nodes=30000
tidy_flags = $(if $(filter %.c,$<),,$(CXX_STANDARD)) $(COMMON_FLAGS) $(FLAGS) \
  $(if $(filter %_test.cc,$<),$(SHALLOW_ANALYSIS)) $(if $(filter tool/%,$<),$(BRIEF_ANALYSIS))

# Reading the libraries' headers would be up to a third of the time for each file. The runtime's
# are precompiled in its own folder, and so with its flags.
LINT_HEADERS := algorithm filesystem functional map memory optional set span string unordered_map \
  vector fmt/format.h
$(OBJ)/lint/suites.pch: private LINT_HEADERS += gmock/gmock.h
$(OBJ)/ftrace/lint.pch: private LINT_HEADERS := algorithm atomic optional span string_view utility
$(OBJ)/ftrace/lint.pch: ftrace/ftrace.mk
$(OBJ)/%.pch: $(SETTINGS) build/lint.mk | $(GTEST) $(FMT)
	$(call step,CXX)
	$(Q)printf '#include <%s>\n' $(LINT_HEADERS) >$(@:.pch=.h)
	$(Q)$(subst clang-tidy,clang,$(CLANG_TIDY)) $(CXX_STANDARD) $(COMMON_FLAGS) $(FLAGS) \
	  -x c++-header -fpch-instantiate-templates $(@:.pch=.h) -o $@
stamps_of = $(patsubst %,$(OBJ)/%.tidy,$(filter %.cc,$(filter $1,$(COMPILED))))
$(call stamps_of,tool/% test/support/% $(foreach d,harness sections tracers,test/bench/$d/%)): \
  $(OBJ)/lint/tools.pch
$(call stamps_of,%_test.cc): $(OBJ)/lint/suites.pch
$(call stamps_of,ftrace/%): $(OBJ)/ftrace/lint.pch

# On huge pages, clang-tidy takes a tenth less time.
$(OBJ)/%.tidy: private export GLIBC_TUNABLES = glibc.malloc.hugetlb=1
$(OBJ)/%.tidy: % .clang-tidy test/.clang-tidy $(SETTINGS) $$(call fragments,$$*)
	$(call step,TIDY)
	$(Q)$(CLANG_TIDY) --quiet $< -- $(tidy_flags) $(addprefix -include-pch ,$(filter %.pch,$^)) \
	  >$@.log 2>&1 || { cat $@.log; exit 1; }
	$(Q)clang $(tidy_flags) -w -MM -MP -MT $@ -MF $@.d $<
	@mv $@.log $@
