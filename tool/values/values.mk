# The part of the `ftrace` tool that makes value plans. docs/values-sources.md describes it.
# language.cc is linked with the reader, which needs nothing else from here.

PROTOTYPES := $(OBJ)/tool/values/libc

$(PROTOTYPES)/define_prototypes: $(PROTOTYPES)/define_prototypes.o
	$(link)

$(PROTOTYPES)/headers.i: tool/values/libc/headers.h tool/values/values.mk
	$(call step,CPP)
	$(Q)$(GCC) -E -P -x c -w -O2 -D_GNU_SOURCE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -MD -MP -MT $@ $< -o $@

$(PROTOTYPES)/prototypes: $(PROTOTYPES)/headers.i $(PROTOTYPES)/define_prototypes
	$(call step,GEN)
	$(Q)$(PROTOTYPES)/define_prototypes <$< >$@.i
	$(Q)$(GCC) -w -g -gno-column-info -fdebug-prefix-map=$(CURDIR)=. -fPIC -fvisibility=hidden \
	  -fno-stack-protector -shared -nostdlib $@.i -o $@
	$(Q)$(OBJCOPY) --only-keep-debug $@
	$(Q)$(OBJCOPY) --strip-all --keep-section=.debug_info --keep-section=.debug_abbrev \
	  --keep-section='.debug_*str' $@

VALUES_SOURCES := $(filter-out %/language.cc,$(wildcard tool/values/*.cc))
VALUES_OBJECTS := $(call objects,$(VALUES_SOURCES)) \
  $(call embed,kLibcPrototypes,$(PROTOTYPES)/prototypes)

$(VALUES_OBJECTS): | $(FMT) $(LIBDW) $(ZYDIS)
