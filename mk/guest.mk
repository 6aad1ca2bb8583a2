# tk-record on Debian's kernel, in an emulated x86-64 guest. They need qemu-system-x86 and
# busybox-static. KERNEL=FILE boots another kernel.

GUEST := $(BUILD)/guest

$(GUEST)/tk: $(BOARD)/bin/tk
	install -D $< $@

$(GUEST)/load: tests/guest/load.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE_FLAGS) $(WARNINGS) -O2 -static $< -o $@

.PHONY: check-guest bench-guest
check-guest bench-guest: %-guest: all $(GUEST)/tk $(GUEST)/load
	PATH="$(abspath $(BUILD))/bin:$$PATH" $(PYTHON) -B tests/guest/$*.py $(GUEST)
