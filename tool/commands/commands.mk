# The `ftrace` tool: its main, and a file for each command. The Makefile includes this after the
# fragments of the tool's other parts.

FTRACE_TOOL := $(O)/bin/ftrace
WHOLE_TOOL := $(O)/lib/ftrace/ftrace
PRODUCTS += $(FTRACE_TOOL) $(WHOLE_TOOL)

COMMAND_OBJECTS := $(call objects,$(wildcard tool/commands/*.cc))
$(COMMAND_OBJECTS): | $(CLI11) $(FMT)
# This code runs once, and takes twice as long to compile when optimised.
$(COMMAND_OBJECTS): private GCC_FLAGS = -O0

$(WHOLE_TOOL): private LIBS = $(READER_LIBS) $(VIEW_LIBS) $(PLANNER_LIBS)
$(WHOLE_TOOL): $(call listed,ftrace, \
    $(COMMAND_OBJECTS) $(READER_OBJECTS) $(VIEW_OBJECTS) $(ATTACH_OBJECTS) \
    $(RUN_OBJECTS) $(PLANNER_OBJECTS) $(VALUES_OBJECTS) $(FTRACE_SHARED))
	$(link)

# The program that users start loads no library but the libc.
$(FTRACE_TOOL): private LIBS = -static-libstdc++ -static-libgcc -Wl,--gc-sections
$(FTRACE_TOOL): $(call listed,launcher,$(call objects,tool/run/launcher_main.cc) $(RUN_OBJECTS) \
    $(FTRACE_SHARED)) | $(WHOLE_TOOL)
	$(link)
