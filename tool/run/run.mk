# `ftrace run`, which is linked into both programs of the `ftrace` tool.

RUN_OBJECTS := $(call objects,$(filter-out %_main.cc,$(wildcard tool/run/*.cc tool/system/*.cc)) \
  tool/values/language.cc tool/values/request.cc)
