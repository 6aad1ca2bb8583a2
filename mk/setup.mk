# Installing Debian's packages, and naming those that are missing.

BUILD_PACKAGES := gcc libc6-dev pkg-config libcsv-dev protobuf-c-compiler \
	$(foreach each,$(LIBRARIES),$(lastword $(subst :, ,$(each))))
TEST_PACKAGES := parallel openssh-client \
	tmux zsh fish libcmocka-dev python3 trace-cmd babeltrace2 protobuf-compiler zstd xz-utils mandoc
PACKAGES ?= $(BUILD_PACKAGES) $(TEST_PACKAGES)

# The libraries' flags are read before any recipe runs, so after `setup` the other goals need a
# make of their own. Remaking an included file gives them one.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
ifndef MAKE_RESTARTS
-include $(BUILD)/setup.stamp
$(BUILD)/setup.stamp: install-packages
	@mkdir -p $(@D) && echo '# packages were installed' > $@
endif
endif

.PHONY: setup install-packages packages
setup: install-packages
install-packages:
	@mk/install-packages $(PACKAGES)

packages:
	@missing=; \
	command -v $(firstword $(CC)) > /dev/null || missing=" gcc"; \
	command -v $(PKG_CONFIG) > /dev/null || missing="$$missing pkg-config"; \
	command -v protoc-c > /dev/null || missing="$$missing protobuf-c-compiler"; \
	$(CC) $(CPPFLAGS) -E -include csv.h - < /dev/null > /dev/null 2>&1 || \
		missing="$$missing libcsv-dev"; \
	for each in $(LIBRARIES); do \
		$(PKG_CONFIG) --exists $${each%:*} 2> /dev/null || missing="$$missing $${each#*:}"; \
	done; \
	[ -z "$$missing" ] || { echo "Missing packages:$$missing. Run 'make setup'." >&2; exit 1; }
