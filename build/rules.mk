# Pattern rules and the helpers that fragments use. $(OBJ)/ mirrors the sources.

# $(call find,FOLDERS,PATTERN): the matching files at any depth.
find = $(sort $(foreach d,$1,$(wildcard $d/$2) \
         $(call find,$(patsubst %/.,%,$(wildcard $d/*/.)),$2)))

# $(call objects,SOURCES)
objects = $(patsubst %,$(OBJ)/%.o,$(basename $1))

# What `make` builds. Fragments add to it.
PRODUCTS :=

# The drivers, and every file that a driver needs to link a program on the system's libc.
FTRACE_CC := $(O)/bin/ftrace-cc
FTRACE_CXX := $(O)/bin/ftrace-c++
TOOLCHAIN := $(O)/obj/toolchain.stamp

# `make V=1` prints whole commands.
ifeq ($(V),1)
step = @mkdir -p $(@D)
else
Q := @
step = @mkdir -p $(@D); printf '  %-7s %s\n' $1 $@
endif

# Everything is rebuilt when a shared setting changes, in a file or on the command line.
# What make 4.3 reads from a file sometimes keeps its last newline, so it is stripped.
SETTINGS := $(OBJ)/settings
SETTINGS_TEXT := $(GCC) $(GXX) $(filter-out -Werror,$(COMMON_FLAGS))
ifneq ($(strip $(file <$(SETTINGS))),$(strip $(SETTINGS_TEXT)))
.PHONY: $(SETTINGS)
endif
$(SETTINGS): build/modes.mk build/flags.mk build/rules.mk | $(OBJ)
	$(file >$@,$(SETTINGS_TEXT))

$(OBJ):
	@mkdir -p $@

# An object also depends on the fragments in its folder and in the folders above it.
parents = $(if $(filter-out ./,$(dir $1)),$(dir $1) $(call parents,$(patsubst %/,%,$(dir $1))))
fragments = $(wildcard $(addsuffix *.mk,$(call parents,$1)))

.SECONDEXPANSION:

$(OBJ)/%.o: %.cc $(SETTINGS) $$(call fragments,$$*)
	$(call step,CXX)
	$(Q)$(GXX) $(CXX_STANDARD) $(COMMON_FLAGS) $(FLAGS) $(GCC_FLAGS) -MD -MP -c $< -o $@

$(OBJ)/%.o: %.S $(SETTINGS) $$(call fragments,$$*)
	$(call step,AS)
	$(Q)$(GCC) $(COMMON_FLAGS) $(FLAGS) $(GCC_FLAGS) -Wa,--noexecstack -MD -MP -c $< -o $@

# $(call listed,NAME,FILES): FILES and a stamp that changes with the list, so that removing a
# source relinks what held it.
listed = $2 $(eval $(call list_rule,$(OBJ)/lists/$1,$(strip $2)))$(OBJ)/lists/$1
define list_rule
ifneq ($$(strip $$(file <$1)),$2)
.PHONY: $1
endif
$1: | $(OBJ)/lists
	$$(file >$1,$2)
endef

$(OBJ)/lists:
	@mkdir -p $@

# The recipe for an ordinary hosted program: its prerequisites, then $(LIBS).
define link
$(call step,LINK)
$(Q)$(GXX) $(filter %.o %.a,$^) $(LIBS) -o $@
endef

$(TOOLCHAIN):
	@mkdir -p $(@D); touch $@
