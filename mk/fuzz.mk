# libFuzzer targets, under ASan and UBSan; they need clang and libclang-rt-dev.
# `make fuzz SECONDS=600 T='text dat'` runs each chosen target for that long, and goes on from the
# corpus of the last time. `make check-fuzz` is a short pass that starts from the seeds alone.

SECONDS ?= 600
FUZZ_TARGETS = $(or $(T),$(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SOURCES := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c))

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_SOURCES:%.c=$(BUILD)/obj/%.o) $(ARCHIVE)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LINK_FLAGS) $^ $(LIBS) -o $@

# The ordinary programs make some of the seeds.
.PHONY: fuzz check-fuzz
fuzz: all
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz_%)
	$(PYTHON) -B tests/fuzz/run.py $(BUILD)/bin $(BUILD)/fuzz --seconds $(SECONDS) $(FUZZ_TARGETS)

check-fuzz: all
	@$(MAKE) --no-print-directory $(SANITIZED) $(FUZZ_TARGETS:%=$(BUILD)/sanitized/fuzz_%)
	$(PYTHON) -B tests/fuzz/run.py $(BUILD)/bin $(BUILD)/sanitized --runs 700 $(FUZZ_TARGETS)
