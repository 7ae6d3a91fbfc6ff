# MODE picks the optimisation and the output folder.

MODE ?= opt
MODE_FLAGS_opt := -O2 -DNDEBUG
MODE_FLAGS_dbg := -O0 -g

MODE_FLAGS := $(MODE_FLAGS_$(MODE))
ifeq ($(MODE_FLAGS),)
$(error MODE is "$(MODE)"; it must be opt or dbg)
endif

VERSION := 0.2.0

O := o/$(MODE)
OBJ := $(O)/obj
