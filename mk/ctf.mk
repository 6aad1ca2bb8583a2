# The program that runs libbabeltrace2 for the others, which find it as ../libexec/tk/ from themselves.

CTF_WORKER := $(BUILD)/libexec/tk/tk-ctf-worker
CTF_PLUGIN ?= $(shell $(PKG_CONFIG) --variable=libdir babeltrace2)/babeltrace2/plugins/babeltrace-plugin-ctf.so

$(BUILD)/obj/lib/read/ctf/worker/graph.o $(BUILD)/tidy/lib/read/ctf/worker/graph.ok: \
	private LIBRARY_FLAGS += -DCTF_PLUGIN_PATH='"$(CTF_PLUGIN)"'

ifeq ($(shell $(PKG_CONFIG) --atleast-version=2.1 babeltrace2 2>/dev/null && echo yes),yes)
$(BUILD)/obj/lib/read/ctf/worker/%.o $(BUILD)/tidy/lib/read/ctf/worker/%.ok: \
	private LIBRARY_FLAGS += -DCTF_LIBRARY_HAS_BLOBS
endif

all: $(CTF_WORKER)

$(CTF_WORKER): $(BUILD)/obj/cmd/libexec/tk-ctf-worker.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBS) -o $@
