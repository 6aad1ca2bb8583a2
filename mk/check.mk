# Tests and linters. `make check T='hist stream'` runs only the files whose names hold those words.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
C_FILES = $(sort $(shell find cmd lib tests -name '*.[ch]'))
SHELL_FILES = $(shell grep -rlE '^.!/(usr/)?bin/(env )?(ba)?sh' .ci mk tests completions) completions/tk.bash
SANITIZE := -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all
# With the counters that libFuzzer needs at the least, so that check-fuzz shares this build.
SANITIZED := BUILD=$(BUILD)/sanitized CC=clang \
	CFLAGS='$(SANITIZE) -fsanitize-coverage=inline-8bit-counters,pc-table'

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBS) $$($(PKG_CONFIG) --libs cmocka) -o $@

.PHONY: check check-large check-tiny-tables check-sanitizers check-threads lint format
check: all $(UNIT_TESTS)
	$(PYTHON) tests/run.py $(BUILD) $(T)

# The limits that take long, or over 1 GB, to reach.
check-large:
	$(MAKE) check T=large

# With a reset every few records, state that does not own its strings goes wrong at once.
check-tiny-tables:
	TK_TABLE_CAP=7 $(MAKE) check

check-sanitizers:
	TK_SANITIZED=1 $(MAKE) check $(SANITIZED)

# Only the programs that have threads are instrumented; the other commands are the ordinary ones.
# setarch, because gcc 12's ThreadSanitizer fails with the wider address randomisation of new kernels.
THREADED := bin/tk-read bin/tk-sql libexec/tk/tk-ctf-worker tests/test_sorter tests/test_read_shared
check-threads: all
	$(MAKE) BUILD=$(BUILD)/threads CFLAGS='-g1 -fsanitize=thread' $(THREADED:%=$(BUILD)/threads/%) \
		$(SQL_FILES:share/sql/%=$(BUILD)/threads/share/tk/%)
	PATH="$(abspath $(BUILD))/bin:$$PATH" TK_SANITIZED=1 setarch -R $(PYTHON) tests/run.py \
		$(BUILD)/threads $(or $(T),perfetto_read dat text ctf_streams sorter read_shared test_sql)

format:
	clang-format -i $(C_FILES)

# A stamp a file, so that `make -j lint` is parallel and only looks at what has changed.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	clang-tidy --quiet $< -- $(SOURCE_FLAGS) 2> /dev/null
	@mkdir -p $(@D) && touch $@

lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SHELL_FILES)
	mk/check-includes
	flake8 --max-line-length 110 tests examples mk/check-includes
