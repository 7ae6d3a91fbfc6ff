# The drivers, and what CMake needs beside them.

DRIVER_OBJECTS := $(SLED_REWRITER) \
  $(call objects,$(filter-out %_main.cc,$(wildcard tool/driver/*.cc tool/system/*.cc)))
DRIVER_INPUTS := $(call listed,driver,$(DRIVER_OBJECTS))

# They run once for every object, and each shared library would delay the start.
CLANG_DRIVERS := $(addprefix $(O)/bin/ftrace-,clang clang++ clang-scan-deps)
driver = $(call portable,bin/ftrace-$1,$(OBJ)/tool/driver/$2_main.o $(DRIVER_INPUTS))
$(call driver,cc,cc)
$(call driver,c++,cxx)
$(call driver,clang,clang)
$(call driver,clang++,clangxx)
$(call driver,clang-scan-deps,scan_deps)

# The folder that the drivers put on the include path shows <ftrace.h> and nothing else.
DRIVER_HEADER := $(O)/lib/ftrace/include/ftrace.h
$(DRIVER_HEADER): tool/driver/driver.mk
	$(call step,GEN)
	$(Q)echo '#include "../../../include/ftrace.h"' >$@

TABLE_BOUNDS := $(O)/lib/ftrace/tables_begin.o $(O)/lib/ftrace/tables_end.o
$(TABLE_BOUNDS): $(O)/lib/ftrace/%: $(OBJ)/tool/driver/%
	$(call step,COPY)
	$(Q)cp $< $@
$(OBJ)/tool/driver/tables_%.o: private GCC_FLAGS = -fcf-protection

LTO_ARCHIVERS := $(addprefix $(O)/bin/ftrace-,gcc-ar gcc-ranlib llvm-ar llvm-ranlib)
$(LTO_ARCHIVERS): tool/driver/lto-archiver
	$(call step,COPY)
	$(Q)cp $< $@

CMAKE_PACKAGE := $(addprefix $(O)/lib/cmake/ftrace/ftrace-config,.cmake -version.cmake)
$(O)/lib/cmake/ftrace/ftrace-config.cmake: tool/driver/cmake/ftrace-config.cmake
	$(call step,COPY)
	$(Q)cp $< $@
$(O)/lib/cmake/ftrace/ftrace-config-version.cmake: \
    tool/driver/cmake/ftrace-config-version.cmake.in $(SETTINGS)
	$(call step,GEN)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@

# All that it takes to compile, and all but the runtime that it takes to link.
DRIVERS := $(FTRACE_CC) $(FTRACE_CXX) $(ASSEMBLER_WRAPPER) $(DRIVER_HEADER) $(TABLE_BOUNDS)
$(TOOLCHAIN): $(DRIVERS) $(CLANG_DRIVERS) $(LTO_ARCHIVERS) $(CMAKE_PACKAGE)
PRODUCTS += $(DRIVERS) $(CLANG_DRIVERS) $(LTO_ARCHIVERS) $(CMAKE_PACKAGE)
