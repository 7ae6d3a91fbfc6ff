# The mini libc: $(MINI)/ holds all that `ftrace-cc --libc=mini` compiles and links with.

MINI := $(O)/lib/ftrace/mini
# A stamp file for other rules to depend on. It leaves out libm.a, the one part that needs a Debian
# package.
MINI_LIBC := $(OBJ)/mini-libc.stamp

# Headers

MINI_SYSCALL_NUMBERS := $(MINI)/include/bits/syscall_numbers.h
MINI_HEADERS := $(patsubst libc/%,$(MINI)/%,$(call find,libc/include,*.h)) $(MINI_SYSCALL_NUMBERS)

$(MINI)/include/%.h: libc/include/%.h
	@mkdir -p $(@D); cp $< $@

$(MINI_SYSCALL_NUMBERS): libc/libc.mk
	$(call step,GEN)
	$(Q)$(GCC) -E -dM -include asm/unistd.h -xc /dev/null -o $@.all
	$(Q)sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/&\n#define SYS_\1 __NR_\1/p' $@.all >$@
	@rm $@.all

# Objects

MINI_FLAGS := -nostdinc -I libc/include -isystem $(MINI)/include \
  -isystem $(shell $(GCC) -print-file-name=include) -D_GNU_SOURCE -ffreestanding \
  -fno-exceptions -fno-rtti -fno-stack-protector -fno-strict-aliasing \
  -ffunction-sections -fdata-sections
# With these, a call within a file does not go through the public name, which may be replaced.
MINI_GCC_FLAGS := -fPIC -fno-semantic-interposition -ftls-model=local-exec

# Every program carries its share of the libc, so only the inner loops are built for speed.
LIBC_HOT := $(call objects,$(wildcard libc/malloc/*.cc libc/string/*.cc) $(addprefix libc/, \
  format/scan.cc locale/ctype.cc math/errors.cc number/integers.cc number/strtod.cc stdio/read.cc \
  stdio/write.cc stdlib/random.cc stdlib/sort.cc thread/mutex.cc posix/fnmatch.cc posix/regex.cc \
  posix/regex_search.cc posix/brackets.cc stdio/position.cc wide/classes.cc wide/multibyte.cc \
  wide/strings.cc wide/utf8.cc x86_64/avx2.cc))
# These call the program back, and an exception may pass through them.
LIBC_UNWOUND := $(call objects,$(addprefix libc/,cxx/unwind_tables.cc posix/directories.cc \
  posix/walk.cc stdlib/sort.cc thread/once.cc))
libc_size_flags_opt = $(if $(filter $@,$(LIBC_HOT)),-falign-jumps=1,-Os) -malign-data=abi \
  $(if $(filter $@,$(LIBC_UNWOUND)),,-include libc/x86_64/debug_frames.h)

$(OBJ)/libc/%: private FLAGS = $(MINI_FLAGS)
# -Wshadow is narrowed because C has functions and structures with the same name, such as stat.
$(OBJ)/libc/%: private GCC_FLAGS = $(MINI_GCC_FLAGS) -Wno-shadow -Wshadow=local \
  $(if $(filter %.cc,$<),$(libc_size_flags_$(MODE))) $(if $(filter %/once.cc,$<),-fexceptions)

LIBC_SOURCES := $(wildcard libc/*/*.cc libc/*/*.S)
# These have no sleds: a log would otherwise depend on the processor, or on
# what a regular expression has matched before.
LIBC_UNTRACED := $(wildcard libc/*/*.S) libc/x86_64/avx2.cc \
  libc/posix/regex_search.cc
LIBC_TRACED_OBJECTS := $(call objects,$(filter-out $(LIBC_UNTRACED),$(LIBC_SOURCES)))

$(call objects,$(LIBC_SOURCES)) $(LIBC_SOURCES:%=$(OBJ)/%.tidy): | $(MINI_SYSCALL_NUMBERS)

$(LIBC_TRACED_OBJECTS): $(OBJ)/%.o: %.cc $(SETTINGS) libc/libc.mk $(DRIVERS)
	$(call step,CXX)
	$(Q)FTRACE_CXX='$(GXX)' $(FTRACE_CXX) $(CXX_STANDARD) $(COMMON_FLAGS) $(FLAGS) $(GCC_FLAGS) \
	  -MD -MP -c $< -o $@

# An archive knows its members by base name alone, so the folder becomes part of that.
libc_member = $(OBJ)/libc/members/$(subst /,-,$(patsubst libc/%,%,$(basename $1))).o
LIBC_MEMBERS := $(foreach s,$(LIBC_SOURCES),$(call libc_member,$s))

$(LIBC_MEMBERS): $(OBJ)/libc/members/%.o: $(OBJ)/libc/$$(subst -,/,$$*).o libc/make-replaceable
	@mkdir -p $(@D)
	$(Q)OBJCOPY='$(OBJCOPY)' libc/make-replaceable $< $@

# Archives

$(MINI)/libc.a: $(call listed,libc,$(LIBC_MEMBERS))
	$(call step,AR)
	$(Q)rm -f $@; $(ARCHIVER) rcsD $@ $(LIBC_MEMBERS)

# An empty archive for each of glibc's other libraries, so that -lpthread is harmless and never
# finds glibc's.
MINI_EMPTY := $(patsubst %,$(MINI)/lib%.a,anl BrokenLocale c_nonshared crypt dl g mcheck mvec \
  nsl pthread resolv rt util)
$(MINI_EMPTY):
	@mkdir -p $(@D); $(ARCHIVER) rcsD $@

# libm.a holds all that comes from musl, not only the mathematics. The driver links it without being
# asked.
$(MINI)/libm.a: libc/extract-musl libc/make-replaceable $(call objects,$(LIBC_SOURCES)) \
  $(addprefix libc/include/,math.h complex.h fenv.h search.h) $(wildcard $(MUSL_ARCHIVE)) | $(MUSL)
	$(call step,AR)
	$(Q)ARCHIVER='$(ARCHIVER)' OBJCOPY='$(OBJCOPY)' libc/extract-musl $(MUSL_ARCHIVE) $@ \
	  libc/include $(filter %.o,$^)

$(MINI_LIBC): $(MINI_HEADERS) $(MINI)/crt.o $(MINI)/libc.a $(MINI_EMPTY) $(TOOLCHAIN)
	@touch $@

PRODUCTS += $(MINI_LIBC) $(MINI)/libm.a
