# `make install`. The installed tree has the build folder's layout and holds no absolute path, so it
# may be moved.

PREFIX ?= /usr/local

# For a plain GCC: entry sleds alone. -fprofile is -pg without gprof's start-up files.
define PKG_CONFIG_TEXT
prefix=$${pcfiledir}/../..

Name: ftrace
Description: Function call tracing for programs built by a plain GCC; run them with --ftrace
Version: $(VERSION)
Cflags: -I$${prefix}/lib/ftrace/include -D__FTRACE__=1 -fno-pie -fprofile -mfentry -mnop-mcount
Libs: -no-pie -L$${prefix}/lib/ftrace -l:dynamic.o $(WRAPPED_dynamic:%=-Wl,--wrap=%)
endef

PKG_CONFIG_FILE := $(O)/lib/pkgconfig/ftrace.pc
$(PKG_CONFIG_FILE): export TEXT = $(PKG_CONFIG_TEXT)
$(PKG_CONFIG_FILE): build/install.mk ftrace/ftrace.mk $(SETTINGS)
	$(call step,GEN)
	$(Q)printf '%s\n' "$$TEXT" >$@
PRODUCTS += $(PKG_CONFIG_FILE)

# $(call shell_word,TEXT): TEXT in single quotes, whatever it holds.
shell_word = '$(subst ','\'',$1)'

# make leaves a ~ in PREFIX=~/DIR alone, and so do some shells.
INSTALL_PREFIX = $(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~/%=/%),$(PREFIX))

INSTALLED := $(filter-out $(O)/examples/%,$(PRODUCTS))

# The manual goes with the examples, and with each other source file that a page links to.
LINKED_SOURCES := $(shell grep -ohE '\].\.\./[A-Za-z0-9_./+-]+' docs/*.md | cut -c6-)
DOCUMENTS := $(sort LICENSE README.md $(filter-out %.in,$(call find,docs,*.*)) \
  $(call find,examples,*.c) $(wildcard $(LINKED_SOURCES)))

# $(call install_tree,FOLDER)
install_tree = build/install-tree $(O) $1 $(DOCUMENTS)

.PHONY: install
install: private TREE = $(call shell_word,$(DESTDIR)$(INSTALL_PREFIX))
install: $(INSTALLED)
	$(Q)$(call install_tree,$(TREE))
	$(Q)build/dist/write-notices $(TREE) $(BUILT_IN) 2>/dev/null || \
	  echo "Others' notices come from Debian's packages, and some are missing. See docs/installing.md."
	@echo Installed in $(TREE)
