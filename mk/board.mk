# make board CC=aarch64-linux-gnu-gcc: one static program that needs no library but libc.

BOARD_MACHINE = $(shell $(CC) -dumpmachine 2> /dev/null)
BOARD := $(BUILD)/board/$(BOARD_MACHINE)
BOARD_TOOLS := $(filter-out tk-sql tk-writepf,$(TOOLS))
BOARD_LEFT_OUT := lib/read/formats.c lib/sql/% lib/perfetto/% lib/write/perfetto/% \
	lib/read/csv/% lib/read/ctf/% lib/read/dat/% lib/read/gzip/% lib/read/perfetto/% \
	lib/read/xz/% lib/read/zip/% lib/read/perf/% lib/read/zstd/%
BOARD_SOURCES := $(filter-out $(BOARD_LEFT_OUT),$(LIB_SOURCES)) $(wildcard cmd/board/*.c) \
	$(BOARD_TOOLS:%=cmd/%.c)
BOARD_FLAGS = $(LANGUAGE_FLAGS) -Icmd/board/include $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -g0 \
	-ffunction-sections -fdata-sections
BOARD_TOOL_LIST := '-DTOOLS=$(foreach tool,$(BOARD_TOOLS:tk-%=%),TOOL($(tool)))'

$(BUILD)/obj/cmd/board/tk.o $(BUILD)/tidy/cmd/board/tk.ok: private CPPFLAGS += $(BOARD_TOOL_LIST)

$(BOARD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BOARD_FLAGS) $(BOARD_TOOL_LIST) -MMD -MP -c $< -o $@

$(BOARD)/obj/cmd/tk-%.o: cmd/tk-%.c
	@mkdir -p $(@D)
	$(CC) $(BOARD_FLAGS) -Dmain=tk_$*_main -Wno-missing-prototypes -MMD -MP -c $< -o $@

$(BOARD)/bin/tk: $(BOARD_SOURCES:%.c=$(BOARD)/obj/%.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -static -s -pthread -Wl,--gc-sections $(LDFLAGS) $^ -lm -o $@
	@for tool in $(BOARD_TOOLS); do ln -sf tk $(@D)/$$tool; done

.PHONY: board check-board
board: $(BOARD)/bin/tk
	@echo "Copy $< to the board."

# Needs the host's own build, from a plain `make`. EMULATOR is qemu-aarch64 or its like.
check-board: board
	tests/board/run $(BUILD) $(BOARD) '$(EMULATOR)' $(or $(T),board frozen text read expr $(BOARD_TOOLS:tk-%=%))

-include $(shell find $(BOARD)/obj -name '*.d' 2> /dev/null)
