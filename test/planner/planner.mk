# Tests of the planner. They apply its plans with a library of their own, so they need no runtime.

PLAN_APPLIER := $(O)/test/plan_applier.so
$(OBJ)/test/planner/applier/%: private FLAGS = -fPIC
$(PLAN_APPLIER): private LIBS = -shared -Wl,-z,now
$(PLAN_APPLIER): $(call objects,$(wildcard test/planner/applier/*.cc))
	$(link)

SUITE_LIBS_planner := $(PLANNER_LIBS) $(FMT_LIBS)
$(call suite,planner,$(call objects,$(wildcard test/planner/*.cc)) $(PLANNER_OBJECTS) \
  $(FTRACE_SHARED),$(FTRACE_TOOL) $(PLAN_APPLIER) $(TOOLCHAIN))
