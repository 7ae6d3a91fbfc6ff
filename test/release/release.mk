# Tests that what was released keeps working. releases.txt has the commit of each release, oldest
# first. Each that the checkout's history holds is built once, into $(RELEASES_DIR)/COMMIT/.

RELEASES := $(file <test/release/releases.txt)
RELEASES_AT_HAND := $(foreach r,$(RELEASES), \
  $(shell git cat-file -e '$r:./Makefile' 2>/dev/null && echo $r))
RELEASES_DIR := $(O)/releases

# What `make install` needs, and the release's own tests of the mini libc, to make old objects from.
RELEASE_PARTS := Makefile LICENSE README.md build crt docs examples ftrace libc third_party tool \
  test/test.mk test/libc/programs

$(RELEASES:%=$(RELEASES_DIR)/%/source.stamp): $(RELEASES_DIR)/%/source.stamp:
	$(call step,GIT)
	$(Q)rm -rf $(@D)/source && mkdir $(@D)/source
	$(Q)git archive -o $(@D)/source.tar $* $(RELEASE_PARTS)
	$(Q)tar -xf $(@D)/source.tar -C $(@D)/source && rm $(@D)/source.tar
	@touch $@

# The runtime and the libc are built as they were released. The tools' speed does not matter here,
# and they compile sooner without optimisation.
$(RELEASES:%=$(RELEASES_DIR)/%/installed.stamp): %/installed.stamp: %/source.stamp
	$(call step,MAKE)
	$(Q)$(MAKE) -s -C $*/source --eval='o/opt/obj/tool/%.o: private GCC_FLAGS = -O0' \
	  MODE=opt DESTDIR= PREFIX=../installed install >/dev/null
	$(Q)rm -rf $*/source/o
	@touch $@

$(call suite,release,$(call objects,$(wildcard test/release/*.cc)),$(FTRACE_TOOL) $(TOOLCHAIN) \
  $(MINI_LIBC) $(MINI)/libm.a $(O)/lib/pkgconfig/ftrace.pc \
  $(RELEASES_AT_HAND:%=$(RELEASES_DIR)/%/installed.stamp))

$(OBJ)/test/release/programs/%: private FLAGS = -D_GNU_SOURCE -Iftrace/include
