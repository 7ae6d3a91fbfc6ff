# `make deps`, and what the fragments in third_party/ use to find a package and to link it.

.PHONY: deps
deps:
	@build/install-packages build/packages.txt

# $(call require,PACKAGE,FILE): an order-only prerequisite that stops the build with advice when
# FILE, which Debian's PACKAGE provides, is not there.
require = $(if $(wildcard $2),,missing-package/$1)

# The same for a header, wherever the compiler looks, and for a program on PATH.
HEADER_FOLDERS := $(shell $(GXX) -xc++ -E -v /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|\1|p')
require_header = $(call require,$1,$(addsuffix /$2,$(HEADER_FOLDERS)))
require_program = $(call require,$1,$(addsuffix /$2,$(subst :, ,$(PATH))))

missing-package/%:
	@echo "The package that Debian calls $* is missing. Run: make deps" >&2; exit 1

# The Debian packages that have code inside our own files. Their notices are shipped with those.
BUILT_IN :=

# The LIBS of a program that loads no library but the libc. glibc is never linked statically,
# because its licence would then put duties on whoever passes the program on.
LIBC_ONLY := -static-libstdc++ -static-libgcc -Wl,--gc-sections

# $(call portable,PATH,OBJECTS): such a program, $(O)/PATH. The tarball has a static one in its place.
STATIC := $(OBJ)/static
STATIC_PROGRAMS :=
portable = $(eval $(call portable_rules,$(strip $1),$2))
define portable_rules
$(O)/$1: private LIBS = $(LIBC_ONLY)
$(O)/$1: $2
	$$(link)
$(STATIC)/$1: $2
STATIC_PROGRAMS += $(STATIC)/$1
endef
