# make install, uninstall and dist. Programs find their helpers as ../libexec/tk from where they are.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*TK_VERSION "\(.*\)"/\1/p' lib/base/version.h)
ROOT = $(DESTDIR)$(PREFIX)

all: $(BUILD)/libexec/tk/tk-complete
$(BUILD)/libexec/tk/tk-complete: completions/tk-complete
	install -D -m 755 $< $@

# Each is a source, a colon, and its place below the prefix. bash and fish load by command name.
INSTALLED_PROGRAMS = $(foreach each,$(PROGRAMS) $(wildcard $(BUILD)/libexec/tk/*),$(each):$(each:$(BUILD)/%=%))
INSTALLED_DATA = $(foreach each,$(wildcard man/*.[157]),$(each):share/man/man$(subst .,,$(suffix $(each)))/$(notdir $(each))) \
	$(TOOLS:%=completions/tk.bash:share/bash-completion/completions/%) \
	$(TOOLS:%=completions/tk.fish:share/fish/vendor_completions.d/%.fish) \
	completions/_tk:share/zsh/site-functions/_tk \
	$(foreach each,$(SQL_FILES),$(each):$(each:share/sql/%=share/tk/%)) \
	share/tk.mk:include/tk.mk \
	$(foreach each,$(wildcard examples/*/*),$(each):share/doc/tk/$(each))

.PHONY: install install-built uninstall dist
# The helpers are listed only once they are built, which takes a second make.
install: all
	@$(MAKE) --no-print-directory install-built

install-built:
	@set -e; for each in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do \
		if [ -x "$${each%:*}" ]; then mode=755; else mode=644; fi; \
		install -D -m $$mode "$${each%:*}" "$(ROOT)/$${each#*:}"; \
	done
	@echo "Installed in $(ROOT)"

uninstall:
	@for each in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f "$(ROOT)/$${each#*:}"; done
	rm -rf "$(ROOT)/libexec/tk" "$(ROOT)/share/doc/tk" "$(ROOT)/share/tk"

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/tk-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --exclude=__pycache__ \
		--transform 's,^,tk-$(VERSION)/,S' .ci .clang-format .clang-tidy $(filter-out build $(BUILD),$(wildcard *))
