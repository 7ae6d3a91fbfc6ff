# The runtime. A program gets it as one object, lib/ftrace/KIND.o, with KIND.args for the linker:
#   dynamic, static, mini   for executables
#   library                 for shared libraries: no runtime, only what finds one
# libftrace.so is the runtime for a host that we did not build.

# No vector registers, so the stubs need not save them; no libc, no exceptions and no sleds.
$(OBJ)/ftrace/%: private FLAGS = -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti \
  -fno-stack-protector -fno-plt -U_FORTIFY_SOURCE -D__FTRACE__=1 \
  -ffunction-sections -fdata-sections -fcf-protection=return -Wno-invalid-offsetof \
  -iquote $(OBJ)/ftrace
$(OBJ)/ftrace/%: private GCC_FLAGS = -mgeneral-regs-only -fno-tree-loop-distribute-patterns \
  -fno-threadsafe-statics $(size_flags_$(MODE))

runtime_objects = $(call objects,$(wildcard $(addprefix ftrace/,$1)))

# Every program carries the runtime, so only what runs for each event or each sled is built for
# speed. What runs with signals blocked is never unwound through, and needs no tables for that.
RUNTIME_HOT := $(call runtime_objects,$(addsuffix .cc, base/builtins base/sort core/event \
  core/tracker format/log_line format/names/cursor output/event_encoder output/thread_log sleds/patcher \
  stack/call_stack x86_64/sled_code))
RUNTIME_EXCLUSIVE := $(call runtime_objects,$(addsuffix .cc, base/sort elf/elf_file \
  elf/symbol_files flags/* format/report_table format/names/* format/units sleds/* x86_64/sled_code x86_64/thunks \
  $(addprefix core/,modules outputs plan reports thread_pool) \
  $(addprefix output/,console log_file output_file stats_table)))
COMPACT_SPEED := -falign-functions=1 -falign-jumps=1 -falign-loops=1 -fno-inline-functions \
  -fno-reorder-blocks-and-partition -freorder-blocks-algorithm=simple
size_flags_opt = $(if $(filter $@,$(RUNTIME_HOT)),$(COMPACT_SPEED),-Oz) \
  $(if $(filter $@,$(RUNTIME_EXCLUSIVE)),-fno-asynchronous-unwind-tables) -malign-data=abi

RUNTIME_BUILTINS := $(OBJ)/ftrace/base/builtins.o
RUNTIME_CORE := $(filter-out $(RUNTIME_BUILTINS) %_doors.o %/stub_offsets.o, \
  $(call runtime_objects,$(foreach d,base clock core elf flags format format/names output sleds stack x86_64,$d/*.cc $d/*.S)))

# The plain functions that the tool shares with the runtime.
FTRACE_SHARED := $(call runtime_objects,format/*.cc format/names/*.cc)

STUB_OFFSETS := $(OBJ)/ftrace/stub_offsets.inc
$(STUB_OFFSETS): ftrace/x86_64/stub_offsets.cc $(SETTINGS) ftrace/ftrace.mk
	$(call step,GEN)
	$(Q)$(GXX) $(CXX_STANDARD) $(COMMON_FLAGS) $(FLAGS) -MD -MP -MT $@ -S $< -o $@.s
	$(Q)sed -n 's/^#->\([A-Z_]*\) \(.*\)/.set \1, \2/p' $@.s >$@
$(call runtime_objects,x86_64/ftracer.S x86_64/*_stubs.S): $(STUB_OFFSETS)

RUNTIME_DIR := $(O)/lib/ftrace
RUNTIME_KINDS := dynamic static mini library
API_FUNCTIONS := $(addprefix ftrace_,configure start stop snapshot set_handler mark_)
DOORS := $(shell sed -n 's/^  DOOR.\([a-zA-Z_]*\),.*/\1/p' ftrace/host/door_list.h)
EXECUTABLE_PARTS := $(RUNTIME_CORE) $(call runtime_objects,host/executable.cc host/api.cc)

PARTS_dynamic := $(EXECUTABLE_PARTS) $(call runtime_objects,host/glibc.cc host/dynamic.cc */dynamic_doors.S)
PARTS_static := $(EXECUTABLE_PARTS) $(call runtime_objects,host/glibc.cc host/static.cc */static_doors.S)
PARTS_mini := $(EXECUTABLE_PARTS) $(call runtime_objects,host/mini.cc)
PARTS_library := $(call runtime_objects,host/library.cc host/api.cc elf/image.cc elf/elf_file.cc)
PARTS_foreign := $(RUNTIME_CORE) $(call runtime_objects,host/glibc.cc host/foreign.cc */foreign_doors.S)

WRAPPED_dynamic := __libc_start_main
WRAPPED_static := __libc_start_main $(DOORS)

# All else becomes local, so nothing of ours can meet or stand in for a symbol of the program's.
EXPORTS_dynamic := $(API_FUNCTIONS) $(WRAPPED_dynamic:%=__wrap_%) $(DOORS)
EXPORTS_static := $(API_FUNCTIONS) $(WRAPPED_static:%=__wrap_%)
EXPORTS_mini := $(API_FUNCTIONS) $(addprefix ftrace_mini_,start exit thread_exit before_exec \
  before_vfork sigaction sigaltstack strace log_syscall)
EXPORTS_library := $(API_FUNCTIONS)
EXPORTS_foreign := ftrace_load_runtime

define runtime_kind
$2: $(call listed,runtime-$1,$(PARTS_$1) $(RUNTIME_BUILTINS)) ftrace/host/door_list.h ftrace/runtime.ld
	$$(call step,LINK)
	$(Q)$(GCC) -r -nostdlib -Wl,-T,ftrace/runtime.ld,--force-group-allocation,--gc-sections \
	  $(EXPORTS_$1:%=-u %) $$(filter %.o,$$^) -o $$@
	$(Q)$(OBJCOPY) $(EXPORTS_$1:%=--keep-global-symbol=%) \
	  -R $(if $(filter mini,$1),.eh_frame,.debug_frame) $$@
endef
$(foreach k,$(RUNTIME_KINDS),$(eval $(call runtime_kind,$k,$(RUNTIME_DIR)/$k.o)))
$(eval $(call runtime_kind,foreign,$(OBJ)/ftrace/foreign.o))

$(RUNTIME_KINDS:%=$(RUNTIME_DIR)/%.args): $(RUNTIME_DIR)/%.args: ftrace/ftrace.mk ftrace/host/door_list.h
	$(call step,GEN)
	$(Q)echo $(WRAPPED_$*:%=--wrap=%) >$@

$(RUNTIME_DIR)/libftrace.so: $(OBJ)/ftrace/foreign.o
	$(call step,LINK)
	$(Q)$(GCC) -shared -Wl,-soname,libftrace.so,-z,nodelete,-z,now,-z,defs $< -o $@

API_HEADERS := $(patsubst ftrace/%,$(O)/%,$(wildcard ftrace/include/*.h))
$(API_HEADERS): $(O)/%: ftrace/%
	$(call step,COPY)
	$(Q)cp $< $@

RUNTIME := $(foreach k,$(RUNTIME_KINDS),$(RUNTIME_DIR)/$k.o $(RUNTIME_DIR)/$k.args) \
  $(RUNTIME_DIR)/libftrace.so $(API_HEADERS)
$(TOOLCHAIN): $(RUNTIME)
PRODUCTS += $(RUNTIME)
