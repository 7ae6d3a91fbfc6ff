# `make dist`, `make deb` and `make dist-sources`. They take libraries and notices from Debian's
# packages, and so need dpkg.

PACKAGED := $(INSTALLED) $(DOCUMENTS) build/install-tree $(wildcard build/dist/*)

DIST_NAME := ftrace-$(VERSION)-linux-x86_64
DIST := $(O)/$(DIST_NAME).tar.gz
DIST_TREE := $(OBJ)/dist/$(DIST_NAME)
DEB := $(O)/ftrace_$(VERSION)_amd64.deb
DEB_TREE := $(OBJ)/deb/debian/ftrace
DIST_SOURCES := $(O)/ftrace-$(VERSION)-sources.tar

MAINTAINER ?= The ftrace authors <ftrace@packages.invalid>

# These have another soname in each release of Debian, so the .deb carries them and does not depend
# on them. One package then installs on later releases too.
CARRIED_IN_DEB := libfmt libcpp-httplib libZy

# An old system's name services load these, and its own would not work with the carried glibc.
GLIBC_STUBS := $(addprefix /lib/x86_64-linux-gnu/,libdl.so.2 libpthread.so.0 librt.so.1)

.PHONY: dist deb dist-sources
dist: $(DIST)
	@echo $<
deb: $(DEB)
	@echo $<
dist-sources: $(DIST_SOURCES)
	@echo $<

NEEDS_DPKG := $(call require_program,dpkg,dpkg-query)

$(DIST): $(PACKAGED) $(STATIC_PROGRAMS) | $(NEEDS_DPKG) $(DEBUGINFOD)
	$(call step,TAR)
	$(Q)rm -rf $(OBJ)/dist
	$(Q)$(call install_tree,$(DIST_TREE))
	$(Q)build/dist/carry-libraries $(DIST_TREE) . $(DEBUGINFOD_LIBRARY) $(GLIBC_STUBS)
	$(Q)build/dist/write-notices $(DIST_TREE) $(BUILT_IN)
	$(Q)build/dist/warn-of-updates $(DIST_TREE)
	$(Q)mv $(DIST_TREE)/bin/ftrace $(DIST_TREE)/lib/ftrace/ftrace-launcher
	$(Q)mv $(DIST_TREE)/lib/ftrace/ftrace $(DIST_TREE)/lib/ftrace/ftrace-tool
	$(Q)for program in $(STATIC_PROGRAMS:$(STATIC)/%=%); do \
	  install -s $(STATIC)/$$program $(DIST_TREE)/$$program || exit; done
	$(Q)tar -C $(OBJ)/dist --sort=name --owner=0 --group=0 --numeric-owner -czf $@ $(DIST_NAME)
	$(Q)rm -rf $(OBJ)/dist

$(DEB): $(PACKAGED) | $(call require_program,dpkg-dev,dpkg-shlibdeps)
	$(call step,DEB)
	$(Q)rm -rf $(OBJ)/deb
	$(Q)$(call install_tree,$(DEB_TREE)/usr)
	$(Q)build/dist/carry-libraries $(DEB_TREE)/usr '$(subst $() ,|,$(CARRIED_IN_DEB))'
	$(Q)build/dist/write-notices $(DEB_TREE)/usr $(BUILT_IN)
	$(Q)build/dist/make-deb $(OBJ)/deb $@ $(VERSION) $(call shell_word,$(MAINTAINER))
	$(Q)rm -rf $(OBJ)/deb

$(DIST_SOURCES): $(DIST)
	$(call step,TAR)
	$(Q)build/dist/collect-sources $< $(OBJ)/dist-sources $@
