# `make check-toolchains`: the hazards, and some builds, under toolchains other than Debian 12's own.
# It is not part of `make test`. What Debian lacks is in $(TOOLCHAINS), which `fetch` fills.

TOOLCHAINS ?= o/toolchains

TOOLCHAIN_TESTS := $(call objects,$(wildcard test/toolchains/*.cc test/modes/*.cc) \
  $(filter-out %/builds.cc,$(wildcard test/hazards/*.cc)) \
  $(addprefix test/driver/,terminal.cc mold_test.cc) test/install/other_system.cc)
$(filter $(OBJ)/test/toolchains/%,$(TOOLCHAIN_TESTS)): | $(GTEST)

$(O)/test/toolchains: private LIBS = $(GTEST_LIBS)
$(O)/test/toolchains: $(call listed,check-toolchains,$(TOOLCHAIN_TESTS) $(TEST_SUPPORT))
	$(link)

.PHONY: check-toolchains
check-toolchains: $(O)/test/toolchains dist
	test/toolchains/fetch $(call shell_word,$(TOOLCHAINS))
	TOOLCHAINS=$(call shell_word,$(abspath $(TOOLCHAINS))) $< --gtest_brief=1
