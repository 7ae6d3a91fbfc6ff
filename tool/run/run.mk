# `ftrace run`, which is linked into the `ftrace` tool.

RUN_OBJECTS := $(call objects,$(wildcard tool/run/*.cc tool/system/*.cc))
$(RUN_OBJECTS): | $(FMT)
