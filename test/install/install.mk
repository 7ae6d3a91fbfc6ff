# `make install`, `make dist`, the pkg-config file, the manual and the shells' completion.

$(call suite,install,$(call objects,$(wildcard test/install/*.cc) test/driver/terminal.cc),dist)

$(OBJ)/test/install/%: private FLAGS = $(TEST_FLAGS) -DFTRACE_MODE='"$(MODE)"'

# `make check-systems`: the other toolchains, then the packages and the README's commands in fresh
# Debian trees. It needs root and the network, and is not part of `make test`.

SUITES := bookworm trixie
SYSTEMS := o/systems

.PHONY: check-systems $(SUITES:%=check-packages-%) $(SUITES:%=check-readme-%)
check-systems: check-toolchains $(SUITES:%=check-packages-%) $(SUITES:%=check-readme-%)

$(SUITES:%=check-packages-%): check-packages-%: dist deb | $(SYSTEMS)/%
	test/install/systems/check-packages $(SYSTEMS)/$* $(DIST) $(DEB)

$(SUITES:%=check-readme-%): check-readme-%: | $(SYSTEMS)/%
	test/install/systems/check-readme $(SYSTEMS)/$*

$(SUITES:%=$(SYSTEMS)/%): $(SYSTEMS)/%:
	@build/install-packages test/install/systems/packages.txt
	$(call step,SYSTEM)
	$(Q)test/install/systems/bootstrap $* $@
