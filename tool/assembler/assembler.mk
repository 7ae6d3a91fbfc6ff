# The assembler wrapper, alone in a folder that the drivers name to the compiler with -B.

ASSEMBLER_WRAPPER := $(O)/lib/ftrace/gcc/as
SLED_REWRITER := $(call objects,$(addprefix tool/assembler/,\
  callees exit_unwinding function return_sites rewrite statement))

# It runs once for every object, and each shared library would delay the start.
$(call portable,lib/ftrace/gcc/as,$(call listed,assembler, \
  $(call objects,$(wildcard tool/assembler/*.cc tool/system/*.cc))))
