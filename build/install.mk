# `make install` and `make dist`. The installed tree has the build folder's layout and holds no
# absolute path, so it may be moved.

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
DOCUMENTS := LICENSE README.md $(filter-out %.in,$(call find,docs,*.*))

.PHONY: install dist
install: $(INSTALLED)
	$(Q)build/install-tree $(O) $(call shell_word,$(DESTDIR)$(INSTALL_PREFIX)) $(DOCUMENTS)
	@echo Installed in $(call shell_word,$(DESTDIR)$(INSTALL_PREFIX))

DIST_NAME := ftrace-$(VERSION)-linux-x86_64
DIST := $(O)/$(DIST_NAME).tar.gz

dist: $(DIST)
	@echo $(DIST)

$(DIST): $(INSTALLED) build/install-tree $(DOCUMENTS)
	$(call step,TAR)
	$(Q)rm -rf $(OBJ)/dist
	$(Q)build/install-tree $(O) $(OBJ)/dist/$(DIST_NAME) $(DOCUMENTS)
	$(Q)tar -C $(OBJ)/dist --sort=name --owner=0 --group=0 --numeric-owner -czf $@ $(DIST_NAME)
	$(Q)rm -rf $(OBJ)/dist
