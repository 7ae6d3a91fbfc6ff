# The runtime. A program gets it as one object, lib/ftrace/KIND.o, with KIND.args for the linker:
#   dynamic, static, mini   for executables
#   library                 for shared libraries: no runtime, only what finds one
# libftrace.so is the runtime for a host that we did not build.

# The runtime uses no vector register, so the stubs need not save them. It also has no libc, no
# exceptions and no sleds.
$(OBJ)/ftrace/%: private FLAGS = -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti \
  -fno-stack-protector -U_FORTIFY_SOURCE -D__FTRACE__=1 \
  -ffunction-sections -fdata-sections -fcf-protection=return -Wno-invalid-offsetof
$(OBJ)/ftrace/%: private GCC_FLAGS = -mgeneral-regs-only -fno-tree-loop-distribute-patterns \
  -fno-threadsafe-statics $(RUNTIME_FLAGS_$(MODE))
# Only the glue calls the libc, and lazy binding would run the loader inside the tracer.
$(OBJ)/ftrace/host/%: private GCC_FLAGS += -fno-plt
# Every program carries the runtime, so it is built for size, without the passes that make it larger.
# GCC's -Oz will not do: it loads constants by push and pop, and leaves that out of the unwind tables.
RUNTIME_FLAGS_opt = $(RUNTIME_AIM) -falign-functions=1 -falign-jumps=1 -falign-loops=1 \
  -fno-inline-functions -fno-reorder-blocks-and-partition -malign-data=abi
RUNTIME_AIM := -Os -fno-move-loop-invariants -fno-tree-loop-im -fno-ivopts -fno-thread-jumps \
  -fno-tree-dominator-opts -fno-caller-saves -fno-schedule-insns2 -fno-if-conversion

runtime_objects = $(call objects,$(wildcard $(addprefix ftrace/,$1)))

# The fast paths, and most of the work on each function at start-up, are built for speed.
$(call runtime_objects,base/builtins.cc base/sort.cc format/log_line.cc \
  $(addprefix format/names/,cursor.cc short_name.cc skipper.cc) outputs/log/log_writer.cc \
  $(addprefix plans/,loose_sleds.cc plan_file.cc planned_module.cc windows.cc) \
  session/dispatch.cc session/pipelines.cc session/quick_path.cc): private RUNTIME_AIM := -O2

RUNTIME_ARCH := ftrace/arch/x86_64
RUNTIME_BUILTINS := $(OBJ)/ftrace/base/builtins.o
RUNTIME_CORE := $(filter-out $(RUNTIME_BUILTINS) %/interposers.o $(OBJ)/ftrace/host/%, \
  $(call objects,$(call find,ftrace,*.cc) $(wildcard $(RUNTIME_ARCH)/*.S)))

# The plain functions that the tool shares with the runtime.
FTRACE_SHARED := $(call objects,$(call find,ftrace/format,*.cc) ftrace/base/escape.cc)

# In a dynamic executable the interposers have the libc's own names, and so take every library's
# calls too. In a static link those names are taken, and the linker's --wrap leads to ours. libftrace.so
# has the libc's names for when it is preloaded. If it is loaded later, they are put into the GOT.
INTERPOSER_PREFIX_static := __wrap_
interposers = $(OBJ)/ftrace/interposers/$1.o
$(foreach k,dynamic static foreign,$(call interposers,$k)): $(call interposers,%): \
    $(RUNTIME_ARCH)/interposers.S $(SETTINGS) ftrace/ftrace.mk
	$(call step,AS)
	$(Q)$(GCC) $(COMMON_FLAGS) $(FLAGS) -DNAME_PREFIX=$(INTERPOSER_PREFIX_$*) -Wa,--noexecstack \
	  -MD -MP -c $< -o $@

RUNTIME_DIR := $(O)/lib/ftrace
RUNTIME_KINDS := dynamic static mini library
API_FUNCTIONS := $(addprefix ftrace_,configure start stop snapshot set_handler mark_)
INTERPOSED := $(shell sed -n 's/^  EACH.\([a-zA-Z0-9_]*\),.*/\1/p' ftrace/abi/interposed.h)
EXECUTABLE_PARTS := $(RUNTIME_CORE) $(call runtime_objects,host/executable.cc host/api.cc)

PARTS_dynamic := $(EXECUTABLE_PARTS) $(call runtime_objects,host/glibc.cc host/attached.cc host/interposed.cc host/rebind.cc host/exec_hook.cc host/dynamic.cc) $(call interposers,dynamic)
PARTS_static := $(EXECUTABLE_PARTS) $(call runtime_objects,host/glibc.cc host/attached.cc host/interposed.cc host/static.cc) $(call interposers,static)
PARTS_mini := $(EXECUTABLE_PARTS) $(call runtime_objects,host/mini.cc host/mini_syscalls.cc)
PARTS_library := $(call runtime_objects,host/library.cc host/api.cc base/segments.cc \
  program/image.cc program/elf_file.cc)
PARTS_foreign := $(RUNTIME_CORE) $(call runtime_objects,host/glibc.cc host/attached.cc host/interposed.cc host/rebind.cc host/exec_hook.cc host/foreign.cc host/preload.cc host/joined.cc) $(call interposers,foreign)

WRAPPED_dynamic := __libc_start_main
WRAPPED_static := __libc_start_main $(INTERPOSED)

# All else becomes local, so nothing of ours can meet or stand in for a symbol of the program's.
EXPORTS_dynamic := $(API_FUNCTIONS) $(WRAPPED_dynamic:%=__wrap_%) $(INTERPOSED)
EXPORTS_static := $(API_FUNCTIONS) $(WRAPPED_static:%=__wrap_%)
EXPORTS_mini := $(API_FUNCTIONS) $(addprefix ftrace_mini_,start exit thread_exit before_exec \
  after_exec after_fork abort_goes_on before_vfork sigaction sigaltstack spares replaces close_range \
  sets_limit make_fiber mlockall makes_userfaultfd seccomp hears_syscalls syscall \
  before_syscall after_syscall announce_syscall after_vfork)
EXPORTS_library := $(API_FUNCTIONS)
EXPORTS_foreign := ftrace_load_runtime ftrace_prepare_run ftrace_join_block $(INTERPOSED)

define runtime_kind
$2: $(call listed,runtime-$1,$(PARTS_$1) $(RUNTIME_BUILTINS)) ftrace/abi/interposed.h ftrace/runtime.ld
	$$(call step,LINK)
	$(Q)$(GCC) -r -nostdlib -Wl,-T,ftrace/runtime.ld,--force-group-allocation,--gc-sections \
	  $(EXPORTS_$1:%=-u %) $$(filter %.o,$$^) -o $$@
	$(Q)$(OBJCOPY) $(EXPORTS_$1:%=--keep-global-symbol=%) \
	  -R $(if $(filter mini,$1),.eh_frame,.debug_frame) $$@
endef
$(foreach k,$(RUNTIME_KINDS),$(eval $(call runtime_kind,$k,$(RUNTIME_DIR)/$k.o)))
$(eval $(call runtime_kind,foreign,$(OBJ)/ftrace/foreign.o))

$(RUNTIME_KINDS:%=$(RUNTIME_DIR)/%.args): $(RUNTIME_DIR)/%.args: ftrace/ftrace.mk ftrace/abi/interposed.h
	$(call step,GEN)
	$(Q)echo $(WRAPPED_$*:%=--wrap=%) >$@

$(RUNTIME_DIR)/libftrace.so: $(OBJ)/ftrace/foreign.o
	$(call step,LINK)
	$(Q)$(GCC) -shared -Wl,-soname,libftrace.so,-z,nodelete,-z,now,-z,defs,-z,initfirst,-Bsymbolic $< -o $@

API_HEADERS := $(patsubst ftrace/%,$(O)/%,$(wildcard ftrace/include/*.h))
$(API_HEADERS): $(O)/%: ftrace/%
	$(call step,COPY)
	$(Q)cp $< $@

RUNTIME := $(foreach k,$(RUNTIME_KINDS),$(RUNTIME_DIR)/$k.o $(RUNTIME_DIR)/$k.args) \
  $(RUNTIME_DIR)/libftrace.so $(API_HEADERS)
$(TOOLCHAIN): $(RUNTIME)
PRODUCTS += $(RUNTIME)
