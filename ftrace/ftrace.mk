# The runtime. A program gets it as one object, lib/ftrace/KIND.o, with KIND.args for the linker:
#   dynamic, static, mini   for executables
#   library                 for shared libraries: no runtime, only what finds one
# The first two are for glibc 2.34 and later. They also come as KIND-old-glibc and KIND-musl.
# libftrace.so is the runtime for a host that we did not build.

# The runtime uses no vector register, so the stubs need not save them. It also has no libc, no
# exceptions and no sleds.
$(OBJ)/ftrace/%: private FLAGS = -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti \
  -fno-stack-protector -U_FORTIFY_SOURCE -D__FTRACE__=1 \
  -ffunction-sections -fdata-sections -fcf-protection -Wno-invalid-offsetof
$(OBJ)/ftrace/%: private GCC_FLAGS = -mgeneral-regs-only -fno-tree-loop-distribute-patterns \
  -fno-threadsafe-statics $(RUNTIME_FLAGS_$(MODE))
# Only the glue calls the libc, and lazy binding would run the loader inside the tracer.
$(OBJ)/ftrace/host/%: private GCC_FLAGS += -fno-plt
# Every program carries the runtime, so it is built for size, without the passes that make it
# larger. GCC's -Oz will not do: it loads constants by push and pop, and leaves that out of the
# unwind tables.
RUNTIME_FLAGS_opt = $(RUNTIME_AIM) -falign-functions=1 -falign-jumps=1 -falign-loops=1 \
  -fno-inline-functions -fno-reorder-blocks-and-partition -malign-data=abi
RUNTIME_AIM := -Os -fno-move-loop-invariants -fno-tree-loop-im -fno-ivopts -fno-thread-jumps \
  -fno-tree-dominator-opts -fno-caller-saves -fno-schedule-insns2 -fno-if-conversion

runtime_objects = $(call objects,$(wildcard $(addprefix ftrace/,$1)))

# The fast paths, and most of the work on each function at start-up, are built for speed.
$(patsubst %.o,%.s,$(call runtime_objects,base/builtins.cc base/sort.cc format/log_line.cc \
  $(addprefix format/names/,cursor.cc short_name.cc skipper.cc) outputs/log/log_writer.cc \
  $(addprefix plans/,loose_sleds.cc plan_file.cc planned_module.cc resting.cc windows.cc) \
  session/dispatch.cc session/pipelines.cc session/quick_path.cc \
  values/capture.cc values/program_memory.cc)): private RUNTIME_AIM := -O2

# For indirect branch tracking, GCC begins nearly every function with endbr64. Each source is
# compiled once and assembled twice, so that two kinds of code can do without it:
#   the stubs and their fast paths, which no tracked branch leads to;
#   the mini libc's runtime, because such a program is never marked, and has to be small.
RUNTIME_COMPILED := $(call objects,$(call find,ftrace,*.cc))
unmarked = $(foreach o,$1,$(if $(filter $o,$(RUNTIME_COMPILED)),$(o:.o=.unmarked.o),$o))
STUB_LABELS := ^_ZN6ftrace4arch[0-9]*\([a-z_]*_stub\|call_fast_path\)I.*:$$

$(RUNTIME_COMPILED:.o=.s): $(OBJ)/%.s: %.cc $(SETTINGS) ftrace/ftrace.mk
	$(call step,CXX)
	$(Q)$(GXX) $(CXX_STANDARD) $(COMMON_FLAGS) $(FLAGS) $(GCC_FLAGS) -MD -MP -S $< -o $@
$(RUNTIME_COMPILED): %.o: %.s
	$(Q)sed '/$(STUB_LABELS)/,/^\t\.size\t/{/^\tendbr64$$/d}' $< | $(GCC) -c -x assembler - -o $@
$(call unmarked,$(RUNTIME_COMPILED)): %.unmarked.o: %.s
	$(Q)sed '/^\tendbr64$$/d' $< | $(GCC) -c -x assembler - -o $@

RUNTIME_ARCH := ftrace/arch/x86_64
RUNTIME_BUILTINS := $(OBJ)/ftrace/base/builtins.o
RUNTIME_CORE := $(filter-out $(RUNTIME_BUILTINS) %/interposers.o $(OBJ)/ftrace/host/%, \
  $(call objects,$(call find,ftrace,*.cc) $(wildcard $(RUNTIME_ARCH)/*.S)))

# The plain functions that the tool shares with the runtime.
FTRACE_SHARED := $(call objects,$(call find,ftrace/format,*.cc) ftrace/base/escape.cc)

RUNTIME_DIR := $(O)/lib/ftrace
LIBC_KINDS := $(foreach k,dynamic static,$k $k-old-glibc $k-musl)
RUNTIME_KINDS := $(LIBC_KINDS) mini library
API_FUNCTIONS := $(addprefix ftrace_,configure start stop snapshot set_handler mark_)
INTERPOSED := $(shell sed -n 's/^  EACH.\([a-zA-Z0-9_]*\),.*/\1/p' ftrace/abi/interposed.h)

# A runtime must not define what its libc lacks, or a configure script would find it.
LACKED_old-glibc := close_range closefrom execveat
LACKED_musl := $(LACKED_old-glibc) makecontext prlimit64 setrlimit64 ssignal sysv_signal
$(foreach l,old-glibc musl,$(foreach k,dynamic static,$(eval LACKED_$k-$l := $(LACKED_$l))))
LACKED_dynamic-musl += __sigaction
interposed_in = $(filter-out $(LACKED_$1),$(INTERPOSED))

# In a dynamic executable the interposers have the libc's own names, and so take every library's
# calls too. In a static link those names are taken, and the linker's --wrap leads to ours. libftrace.so
# has the libc's names for when it is preloaded. If it is loaded later, they are put into the GOT.
interposers = $(OBJ)/ftrace/interposers/$1.o
$(foreach k,$(LIBC_KINDS) foreign,$(call interposers,$k)): $(call interposers,%): \
    $(RUNTIME_ARCH)/interposers.S $(SETTINGS) ftrace/ftrace.mk
	$(call step,AS)
	$(Q)$(GCC) $(COMMON_FLAGS) $(FLAGS) -DNAME_PREFIX=$(if $(filter static%,$*),__wrap_) \
	  $(LACKED_$*:%=-Wa,--defsym,.Llacks_%=1) -Wa,--noexecstack -MD -MP -c $< -o $@

host_objects = $(call runtime_objects,$(1:%=host/%.cc))
EXECUTABLE_PARTS := $(RUNTIME_CORE) $(call host_objects,executable api)
LIBC_PARTS := $(call host_objects,libc attached interposed)
LOADER_PARTS := $(call host_objects,definitions rebind)

HOST_dynamic := $(LOADER_PARTS) $(call host_objects,glibc exec_hook dynamic)
HOST_dynamic-old-glibc := $(HOST_dynamic)
HOST_dynamic-musl := $(LOADER_PARTS) $(call host_objects,musl musl_dynamic)
HOST_static := $(call host_objects,glibc static)
HOST_static-old-glibc := $(HOST_static)
HOST_static-musl := $(call host_objects,musl musl_static static)
$(foreach k,$(LIBC_KINDS),\
  $(eval PARTS_$k := $(EXECUTABLE_PARTS) $(LIBC_PARTS) $(HOST_$k) $(call interposers,$k)))
PARTS_mini := $(call unmarked,$(EXECUTABLE_PARTS) $(call host_objects,mini mini_syscalls))
PARTS_library := $(call runtime_objects,host/library.cc host/api.cc base/segments.cc \
  program/image.cc program/elf_file.cc)
PARTS_untraced := $(call host_objects,untraced api)
PARTS_foreign := $(RUNTIME_CORE) $(LIBC_PARTS) $(LOADER_PARTS) \
  $(call host_objects,glibc exec_hook foreign preload joined) $(call interposers,foreign)

$(foreach k,$(LIBC_KINDS),$(eval WRAPPED_$k := __libc_start_main \
  $(if $(filter static%,$k),$(call interposed_in,$k))))
WRAPPED_static-musl += fork

# The runtime's own references to these are weak, for the sake of an old glibc.
LINK_OPTIONS_static := --undefined=pthread_key_create --undefined=pthread_setspecific
LINK_OPTIONS_static-musl := $(LINK_OPTIONS_static)
# It is an empty archive but on an old glibc.
LINK_OPTIONS_library := -ldl

# All else becomes local, so nothing of ours can meet or stand in for a symbol of the program's.
$(foreach k,$(LIBC_KINDS),$(eval EXPORTS_$k := $(API_FUNCTIONS) $(WRAPPED_$k:%=__wrap_%) \
  $(if $(filter dynamic%,$k),$(call interposed_in,$k))))
EXPORTS_dynamic-musl += fork
EXPORTS_mini := $(API_FUNCTIONS) $(addprefix ftrace_mini_,start exit thread_exit before_exec \
  after_exec after_fork abort_goes_on before_vfork sigaction sigaltstack spares replaces close_range \
  sets_limit make_fiber mlockall makes_userfaultfd seccomp hears_syscalls syscall \
  before_syscall after_syscall announce_syscall after_vfork)
EXPORTS_library := $(API_FUNCTIONS)
EXPORTS_untraced := $(API_FUNCTIONS)
EXPORTS_foreign := ftrace_load_runtime ftrace_prepare_run ftrace_join_block $(INTERPOSED)

define runtime_kind
$2: $(call listed,runtime-$1,$(PARTS_$1) $(RUNTIME_BUILTINS)) ftrace/abi/interposed.h ftrace/runtime.ld
	$$(call step,LINK)
	$(Q)$(GCC) -r -nostdlib -Wl,-T,ftrace/runtime.ld,--force-group-allocation,--gc-sections \
	  $(EXPORTS_$1:%=-u %) $$(filter %.o,$$^) -o $$@
	$(Q)$(OBJCOPY) $(EXPORTS_$1:%=--keep-global-symbol=%) $(LACKED_$1:%=--weaken-symbol=__real_%) \
	  $(if $(filter mini,$1),-R .eh_frame -R .note.gnu.property,-R .debug_frame) $$@
endef
$(foreach k,$(RUNTIME_KINDS),$(eval $(call runtime_kind,$k,$(RUNTIME_DIR)/$k.o)))
$(eval $(call runtime_kind,foreign,$(OBJ)/ftrace/foreign.o))

$(RUNTIME_KINDS:%=$(RUNTIME_DIR)/%.args): $(RUNTIME_DIR)/%.args: ftrace/ftrace.mk ftrace/abi/interposed.h
	$(call step,GEN)
	$(Q)echo $(WRAPPED_$*:%=--wrap=%) $(LINK_OPTIONS_$*) >$@

# It needs no start files, and theirs would cost it its marks for branch tracking and shadow stacks.
$(RUNTIME_DIR)/libftrace.so: $(OBJ)/ftrace/foreign.o
	$(call step,LINK)
	$(Q)$(GCC) -shared -nostartfiles $< -o $@ \
	  -Wl,-soname,libftrace.so,-z,nodelete,-z,now,-z,defs,-z,initfirst,-Bsymbolic

# CMake's package gives this to whatever links a traced archive. A runtime's definitions outrank it.
$(eval $(call runtime_kind,untraced,$(OBJ)/ftrace/untraced.o))
$(RUNTIME_DIR)/untraced.a: $(OBJ)/ftrace/untraced.o
	$(call step,AR)
	$(Q)rm -f $@; $(ARCHIVER) rcsD $@ $<; $(OBJCOPY) $(API_FUNCTIONS:%=--weaken-symbol=%) $@

API_HEADERS := $(patsubst ftrace/%,$(O)/%,$(wildcard ftrace/include/*.h))
$(API_HEADERS): $(O)/%: ftrace/%
	$(call step,COPY)
	$(Q)cp $< $@

RUNTIME := $(foreach k,$(RUNTIME_KINDS),$(RUNTIME_DIR)/$k.o $(RUNTIME_DIR)/$k.args) \
  $(RUNTIME_DIR)/libftrace.so $(RUNTIME_DIR)/untraced.a $(API_HEADERS)
$(TOOLCHAIN): $(RUNTIME)
PRODUCTS += $(RUNTIME)
