# Benchmarks; tk-performance(7) gives the method. `make bench TRACES=FOLDER T=CSV` runs chosen rows.

.PHONY: bench
bench: all
	@test -n "$(TRACES)" || { echo "Name a folder that holds big.dat: make bench TRACES=FOLDER" >&2; exit 2; }
	@$(PYTHON) -B tests/bench/bench.py $(BUILD) $(TRACES) $(T)

$(BUILD)/tests/bench/%: $(BUILD)/obj/tests/bench/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LINK_FLAGS) $^ -o $@

# Ten times the input, and awkward shapes.
.PHONY: bench-scale
bench-scale: all $(BUILD)/tests/bench/grow $(BUILD)/tests/bench/invent
	@test -n "$(TRACES)" || { echo "Name a folder that holds big.dat: make $@ TRACES=FOLDER" >&2; exit 2; }
	@$(PYTHON) -B tests/bench/scale.py $(BUILD) $(TRACES) $(T)

# The delay of live results, and each stage's memory over 100 million events or EVENTS.
.PHONY: bench-live
bench-live: all
	@$(PYTHON) -B tests/bench/live.py $(BUILD) $(EVENTS)
