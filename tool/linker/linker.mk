# The wrapper for mold, under both names that a compiler may look for, in a folder that the drivers
# name with -B.

LINKER_WRAPPER := $(O)/lib/ftrace/mold/ld
$(call portable,lib/ftrace/mold/ld,$(call listed,linker, \
  $(call objects,$(wildcard tool/linker/*.cc tool/system/*.cc))))
$(LINKER_WRAPPER).mold: | $(LINKER_WRAPPER)
	$(Q)ln -sf ld $@

$(TOOLCHAIN): $(LINKER_WRAPPER) $(LINKER_WRAPPER).mold
PRODUCTS += $(LINKER_WRAPPER) $(LINKER_WRAPPER).mold
