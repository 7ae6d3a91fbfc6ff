# The `ftrace` tool: its main, and a file for each command. The Makefile includes this after the
# fragments of the tool's other parts.

FTRACE_TOOL := $(O)/bin/ftrace
PRODUCTS += $(FTRACE_TOOL)

COMMAND_OBJECTS := $(call objects,$(wildcard tool/commands/*.cc))
$(COMMAND_OBJECTS): | $(CLI11) $(FMT)
# This code runs once, and takes twice as long to compile when optimised.
$(COMMAND_OBJECTS): private GCC_FLAGS = -O0

$(FTRACE_TOOL): private LIBS = $(READER_LIBS) $(VIEW_LIBS) $(PLANNER_LIBS)
$(FTRACE_TOOL): $(call listed,ftrace, \
    $(COMMAND_OBJECTS) $(READER_OBJECTS) $(VIEW_OBJECTS) $(ATTACH_OBJECTS) \
    $(RUN_OBJECTS) $(PLANNER_OBJECTS) $(FTRACE_SHARED))
	$(link)
