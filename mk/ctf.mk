# The program that decodes CTF for the others, which find it as ../libexec/tk/ from themselves.

CTF_WORKER := $(BUILD)/libexec/tk/tk-ctf-worker
CTF_PLUGIN ?= $(shell $(PKG_CONFIG) --variable=libdir babeltrace2)/babeltrace2/plugins/babeltrace-plugin-ctf.so

$(BUILD)/obj/lib/read/ctf/worker/graph.o $(BUILD)/tidy/lib/read/ctf/worker/graph.ok: \
	private LIBRARY_FLAGS += -DCTF_PLUGIN_PATH='"$(CTF_PLUGIN)"'

all: $(CTF_WORKER)

$(CTF_WORKER): $(BUILD)/obj/cmd/libexec/tk-ctf-worker.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBS) -o $@
