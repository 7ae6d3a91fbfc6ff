# The `ftrace` tool. Arrows go one way: main -> view -> analysis -> trace -> io.

FTRACE_TOOL := $(O)/bin/ftrace
PRODUCTS += $(FTRACE_TOOL)

FLAME_SCRIPT := $(OBJ)/tool/reader/view/flame_page/flame.js
FLAME_PAGE := $(call embed,kFlameScript,$(FLAME_SCRIPT)) \
  $(call embed,kFlameStyle,tool/reader/view/flame_page/flame.css)
lint-web: $(FLAME_SCRIPT)

# Everything but main, for tests and fuzzers to link.
READER_SOURCES := $(wildcard tool/reader/*/*.cc)
READER_OBJECTS := $(call objects,$(READER_SOURCES)) $(FLAME_PAGE)
READER_LIBS := $(FMT_LIBS) $(LIBDW_LIBS) $(ZLIB_LIBS)
READER_MAIN := $(call objects,tool/reader/main.cc)

$(READER_OBJECTS) $(READER_MAIN): | $(CLI11) $(FMT) $(LIBDW) $(PROTOZERO) $(ZLIB)
# CLI11 takes twice as long to compile when optimised, and runs once.
$(READER_MAIN): private GCC_FLAGS = -O0

$(FTRACE_TOOL): private LIBS = $(READER_LIBS)
$(FTRACE_TOOL): $(call listed,ftrace, \
    $(READER_MAIN) $(READER_OBJECTS) $(ATTACH_OBJECTS) $(FTRACE_SHARED))
	$(link)
