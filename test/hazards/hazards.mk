# Programs that tracers are known to break. The suite builds those in programs/ itself.

$(call suite,hazards,$(call objects,$(wildcard test/hazards/*.cc test/modes/*.cc)), \
  $(TOOLCHAIN) $(MINI_LIBC) $(FTRACE_TOOL))

$(OBJ)/test/hazards/programs/%: private FLAGS = -D_GNU_SOURCE -Iftrace/include
