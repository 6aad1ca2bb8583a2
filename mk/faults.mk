# The library with which the tests make allocations fail. It is built without CFLAGS, which may ask
# for a sanitizer, and those bring an allocator of their own.

FAILING_MALLOC := $(BUILD)/tests/failing_malloc.so

$(FAILING_MALLOC): tests/shim/failing_malloc.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -g -shared -fPIC $< -o $@

check: $(FAILING_MALLOC)

# Every offset and every allocation site, where `make check` takes a sample.
.PHONY: check-all-faults
check-all-faults:
	TK_ALL_FAULTS=1 $(MAKE) check T=faults
