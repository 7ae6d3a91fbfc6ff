# Builds everything into o/$(MODE)/. Each folder describes itself in a *.mk fragment.
#
#   make [MODE=opt|dbg]   the drivers, the reader, the runtime, the libc and the examples
#   make demo             trace an example and show the log
#   make deps             install the Debian packages that are missing
#   make test lint format bench stress fuzz install dist deb clean

MAKEFLAGS += --no-builtin-rules --no-builtin-variables
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

include build/modes.mk
include build/flags.mk
include build/rules.mk
include build/packages.mk
include build/web.mk
include $(sort $(wildcard third_party/*.mk))
include ftrace/ftrace.mk $(filter-out tool/commands/% tool/manual/%,$(sort $(wildcard tool/*/*.mk)))
include tool/commands/commands.mk tool/manual/manual.mk
include libc/libc.mk crt/crt.mk examples/examples.mk
include test/test.mk
include build/install.mk build/dist/static.mk build/dist/dist.mk
include build/lint.mk

.PHONY: all clean
all: $(PRODUCTS)

clean:
	rm -rf o

-include $(call find,$(OBJ),*.d)
