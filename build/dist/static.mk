# The tarball's static programs, in $(STATIC)/. They are linked with the mini libc and no tracer, so
# they start on any Linux. Their objects are the ordinary ones, which were compiled for glibc as
# libstdc++.a was.

STARTER := $(STATIC)/bin/ftrace $(STATIC)/lib/ftrace/ftrace
$(STARTER): $(call objects,tool/tarball/starter_main.cc $(wildcard tool/system/*.cc))
STATIC_PROGRAMS += $(STARTER)

$(STATIC_PROGRAMS): private LIBS = -static -nostdlib -no-pie -Wl,--gc-sections,--eh-frame-hdr \
  $(MINI)/crt.o -Wl,--start-group $(MINI)/libc.a $(MINI)/libm.a -lstdc++ -lgcc -lgcc_eh -Wl,--end-group
$(STATIC_PROGRAMS): $(call objects,tool/tarball/no_runtime.cc) $(MINI_LIBC) $(MINI)/libm.a
	$(link)
