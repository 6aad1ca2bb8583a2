# libFuzzer targets, under ASan and UBSan; they need clang and libclang-rt-dev.
# `make fuzz SECONDS=600 T='text dat'` runs each chosen target for that long, and goes on from the
# corpus of the last time. `make check-fuzz` is a short pass that starts from the seeds alone.

SECONDS ?= 600
FUZZ_TARGETS = $(or $(T),$(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SOURCES := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c))
FUZZ_FLAGS := -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=address,undefined,fuzzer-no-link

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_SOURCES:%.c=$(BUILD)/obj/%.o) $(ARCHIVE)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LINK_FLAGS) $^ $(LIBS) -o $@

# Most of the short pass would be the optimiser's time.
fuzz: private FUZZ_LEVEL := -O1
fuzz: private FUZZ_LENGTH = --seconds $(SECONDS)
check-fuzz: private FUZZ_LEVEL := -O0
check-fuzz: private FUZZ_LENGTH := --runs 700

# The ordinary programs make some of the seeds.
.PHONY: fuzz check-fuzz
fuzz check-fuzz: all
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/$@ CC=clang CFLAGS='$(FUZZ_LEVEL) $(FUZZ_FLAGS)' \
		$(FUZZ_TARGETS:%=$(BUILD)/$@/fuzz_%)
	$(PYTHON) -B tests/fuzz/run.py $(BUILD)/bin $(BUILD)/$@ $(FUZZ_LENGTH) $(FUZZ_TARGETS)
