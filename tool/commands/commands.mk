# The `ftrace` tool: its main, and a file for each command. The Makefile includes this after the
# fragments of the tool's other parts.

FTRACE_TOOL := $(O)/bin/ftrace
WHOLE_TOOL := $(O)/lib/ftrace/ftrace
PRODUCTS += $(FTRACE_TOOL) $(WHOLE_TOOL)

COMMAND_OBJECTS := $(call objects,$(wildcard tool/commands/*.cc))
$(COMMAND_OBJECTS): | $(CLI11) $(FMT)
# This code runs once, and takes twice as long to compile when optimised.
$(COMMAND_OBJECTS): private GCC_FLAGS = -O0

TOOL_INPUTS := $(call listed,ftrace, \
  $(COMMAND_OBJECTS) $(READER_OBJECTS) $(VIEW_OBJECTS) $(ATTACH_OBJECTS) \
  $(RUN_OBJECTS) $(PLANNER_OBJECTS) $(VALUES_OBJECTS) $(FTRACE_SHARED))
TOOL_LIBS = $(READER_LIBS) $(VIEW_LIBS) $(PLANNER_LIBS) -ldl

# A package carries libraries in libs/. DT_RPATH, unlike DT_RUNPATH, also serves what those load.
$(WHOLE_TOOL): private LIBS = $(TOOL_LIBS) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/libs'
$(WHOLE_TOOL): $(TOOL_INPUTS)
	$(link)

# The program that users start loads no library but the libc.
$(FTRACE_TOOL): private LIBS = $(LIBC_ONLY) -ldl
$(FTRACE_TOOL): $(call listed,launcher,$(call objects,tool/run/launcher_main.cc) $(RUN_OBJECTS) \
    $(FTRACE_SHARED)) | $(WHOLE_TOOL)
	$(link)
