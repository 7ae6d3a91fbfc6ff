# Tools, and the flags that all of the project's code shares.
#
# A fragment adds to them for its own folder:
#   $(OBJ)/folder/%: private FLAGS = ...       for the compiler and the linter
#   $(OBJ)/folder/%: private GCC_FLAGS = ...   for the compiler alone

# The project itself is built by GCC, whatever CC and CXX say: they may name our own drivers.
GCC ?= gcc
GXX ?= g++
OBJCOPY ?= objcopy
ARCHIVER ?= ar

# Each new compiler finds something new to warn of, which must not stop a user's build. CI sets
# WERROR=1.
WARNINGS := $(strip -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror) -Wshadow -Wundef)
COMMON_FLAGS = $(MODE_FLAGS) $(WARNINGS) -iquote . -DFTRACE_VERSION='"$(VERSION)"'
CXX_STANDARD := -std=c++20
