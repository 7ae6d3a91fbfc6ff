# The planner, which is linked into the `ftrace` tool. docs/planner.md describes its steps.

PLANNER_SOURCES := $(wildcard tool/planner/*.cc)
PLANNER_OBJECTS := $(call objects,$(PLANNER_SOURCES) $(wildcard tool/system/*.cc))
PLANNER_LIBS := $(ZYDIS_LIBS) $(LIBDW_LIBS) $(OPENSSL_LIBS)

$(filter $(OBJ)/tool/planner/%,$(PLANNER_OBJECTS)): | $(ZYDIS) $(LIBDW) $(OPENSSL)
