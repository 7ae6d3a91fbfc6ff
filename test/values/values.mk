# Tests of the tool's side of arguments and results.

$(call suite,values,$(call objects,$(wildcard test/values/*.cc) tool/values/language.cc))
