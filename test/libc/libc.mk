# The mini libc's tests. They build the programs in programs/ themselves.

LIBC_TESTS := $(wildcard test/libc/*_test.cc)
$(call suite,libc,$(call objects,$(LIBC_TESTS)),$(MINI_LIBC) $(MINI)/libm.a | $(DUKTAPE) $(STB))

$(OBJ)/test/libc/conformance_test%: private FLAGS = $(TEST_FLAGS) -DSTB_DIR='"$(STB_DIR)"' \
  -DDUKTAPE_DIR='"$(DUKTAPE_DIR)"'
$(OBJ)/test/libc/programs/%: private FLAGS = -D_GNU_SOURCE -isystem $(STB_DIR) \
  -isystem $(DUKTAPE_DIR)
$(OBJ)/test/libc/programs/own_names.c.tidy: private FLAGS = -std=c11

# `make real-programs [PACKAGES=...]` is not part of `make test`: it needs the network and half an hour.
# With REAL_CC='gcc -static' it shows how the same tests fare on glibc.
PACKAGES ?= lua5.4 make-dfsg sed grep diffutils tar sqlite3 python3.11 coreutils
REAL_CC ?= ftrace-cc --libc=mini
REAL_FOLDER ?= $(O)/real-programs

.PHONY: real-programs
real-programs: $(MINI_LIBC) $(MINI)/libm.a
	@build/install-packages test/libc/debian/packages.txt
	$(Q)PATH='$(abspath $(O))/bin':$$PATH test/libc/debian/run $(REAL_FOLDER) '$(REAL_CC)' $(PACKAGES)
