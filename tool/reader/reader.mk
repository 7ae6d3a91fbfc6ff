# The part of the `ftrace` tool that reads traces. Arrows go one way:
# print -> analysis -> trace -> program -> io.

FLAME_SCRIPT := $(OBJ)/tool/reader/print/flame_page/flame.js
FLAME_PAGE := $(call embed,kFlameScript,$(FLAME_SCRIPT)) \
  $(call embed,kFlameStyle,tool/reader/print/flame_page/flame.css)
lint-web: $(FLAME_SCRIPT)

READER_SOURCES := $(wildcard tool/reader/*/*.cc tool/system/*.cc) tool/values/language.cc
READER_OBJECTS := $(call objects,$(READER_SOURCES)) $(FLAME_PAGE)
READER_LIBS := $(FMT_LIBS) $(LIBDW_LIBS) $(LIBIBERTY_LIBS) $(ZLIB_LIBS)

$(filter-out $(OBJ)/tool/system/%,$(READER_OBJECTS)): | \
  $(FMT) $(LIBDW) $(LIBIBERTY) $(PROTOZERO) $(ZLIB)
