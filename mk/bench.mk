# Benchmarks; tk-performance(7) gives the method. `make bench TRACES=FOLDER T=CSV` runs chosen rows.

.PHONY: bench
bench: all
	@test -n "$(TRACES)" || { echo "Name a folder that holds big.dat: make bench TRACES=FOLDER" >&2; exit 2; }
	@$(PYTHON) -B tests/bench/bench.py $(BUILD) $(TRACES) $(T)
