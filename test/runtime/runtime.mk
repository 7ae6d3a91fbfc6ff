# The runtime's tests, in folders that mirror its own: its parts alone, and the programs in
# programs/, which the suite builds.

RUNTIME_UNITS := $(filter-out $(RUNTIME_BUILTINS) $(FTRACE_SHARED),$(call runtime_objects,base/*.cc program/*.cc \
  patch/*.cc calls/*.cc budget/*.cc plans/plan_file.cc outputs/log/time_window.cc control/command_line.cc control/flags.cc \
  arch/*/*.cc arch/*/calls.S))

$(call suite,runtime,$(call objects,$(call find,test/runtime,*.cc)) $(RUNTIME_UNITS) \
  $(FTRACE_SHARED),$(TOOLCHAIN) $(MINI_LIBC) $(FTRACE_TOOL) $(EXAMPLES)/server)

$(OBJ)/test/runtime/programs/%: private FLAGS = -D_GNU_SOURCE -Iftrace/include
