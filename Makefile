# Everything that is built goes under $(BUILD); the README lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= python3

# Each library as pkg-config's name, a colon, and its Debian package. libcsv has no .pc file.
LIBRARIES := libzstd:libzstd-dev zlib:zlib1g-dev liblzma:liblzma-dev minizip:libminizip-dev \
	babeltrace2:libbabeltrace2-dev libprotobuf-c:libprotobuf-c-dev sqlite3:libsqlite3-dev \
	libedit:libedit-dev json-c:libjson-c-dev
MODULES := $(foreach each,$(LIBRARIES),$(firstword $(subst :, ,$(each))))

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null))
LANGUAGE_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -Ilib -Icmd
SOURCE_FLAGS = $(LANGUAGE_FLAGS) -isystem $(BUILD)/generated $(LIBRARY_FLAGS) $(CPPFLAGS)
# With --as-needed, a program links only the libraries that it uses.
LINK_FLAGS = -pthread -Wl,--as-needed $(LDFLAGS)
LIBS := $(shell $(PKG_CONFIG) --libs $(MODULES) 2>/dev/null) -lcsv -lm $(LDLIBS)

TOOLS := $(patsubst cmd/%.c,%,$(wildcard cmd/tk-*.c))
PROGRAMS := $(TOOLS:%=$(BUILD)/bin/%)
LIB_SOURCES := $(sort $(shell find lib cmd/common -name '*.c'))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
ARCHIVE := $(BUILD)/libtk.a

.PHONY: all clean demo
.DELETE_ON_ERROR:
.SECONDARY:
all: $(PROGRAMS)

include $(sort $(wildcard mk/*.mk))

$(BUILD)/obj/%.o: %.c | packages
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Appending, since files in different folders may have one name.
$(ARCHIVE): $(LIB_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBS) -o $@

demo: all
	PATH="$(abspath $(BUILD))/bin:$$PATH"; \
	tk-read tests/data/board.dat | tk-latency | tk-hist --bins 4 latency && echo && \
	tk-read tests/data/board.dat | tk-why --report --worst 1 'prio < 100'

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
