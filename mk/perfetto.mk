# The code that protoc-c makes of lib/perfetto/*.proto.

PROTO_STEMS := $(patsubst lib/%.proto,$(BUILD)/generated/%.pb-c,$(wildcard lib/perfetto/*.proto))

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: lib/%.proto | packages
	@mkdir -p $(@D)
	protoc-c --proto_path=lib --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.pb-c.o: $(BUILD)/generated/%.pb-c.c $(PROTO_STEMS:=.h)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) -c $< -o $@

$(ARCHIVE): $(PROTO_STEMS:=.o)

# -MMD leaves these headers out, as it does all that are found through -isystem.
PROTO_USERS := $(wildcard lib/perfetto/*.c lib/*/perfetto/*.c)
$(PROTO_USERS:%.c=$(BUILD)/obj/%.o): $(PROTO_STEMS:=.h)
