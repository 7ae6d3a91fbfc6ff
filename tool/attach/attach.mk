# `ftrace attach`, which is linked into the `ftrace` tool.

ATTACH_OBJECTS := $(call objects,$(wildcard tool/attach/*.cc) \
  $(addprefix ftrace/arch/x86_64/,borrowed_thread.S returning_thread.S))
$(filter $(OBJ)/tool/%,$(ATTACH_OBJECTS)): | $(FMT)
