# `ftrace attach`, which is linked into the `ftrace` tool.

ATTACH_OBJECTS := $(call objects,$(wildcard tool/attach/*.cc) ftrace/arch/x86_64/returning_thread.S)
$(ATTACH_OBJECTS): | $(FMT)
