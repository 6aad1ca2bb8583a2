# Pattern rules for GNU make, from a trace NAME.SUFFIX or a CTF folder NAME to NAME.tk, NAME.csv,
# NAME.svg and NAME.pftrace. See tk-cookbook(7).
#
#     include tk.mk
#     all: $(patsubst %.dat,%.svg,$(wildcard runs/*.dat))
#
# Each output comes straight from its trace and appears whole or not at all, so `make -j` is safe.
# A pipeline's last command fails if any does, so no shell needs pipefail.

# A --fail check that matches keeps its output, which the next run would take to be up to date.
.DELETE_ON_ERROR:

# Options for tk-read; stages that every output goes through; then the last stages of each kind.
TK_READ_FLAGS ?=
TK_FILTER ?=
TK_CSV ?= tk-print --csv
TK_SVG ?= $(if $(findstring tk-latency,$(TK_FILTER)),,tk-latency |) tk-hist --svg latency
TK_PFTRACE ?= tk-writepf

# Of several traces with one NAME, the first here is used. Set this before the include.
TK_SUFFIXES ?= $(foreach each,dat txt trace html systrace atrace perfetto-trace pb, \
	$(each) $(each).gz $(each).zst) z ctf pftrace.gz pftrace.zst csv.gz csv.zst tsv

tk_quote = '$(subst ','\'',$(1))'
tk_path = $(call tk_quote,$(if $(filter -%,$(1)),./)$(1))
tk_stages.tk =
tk_stages.csv = | $(TK_CSV)
tk_stages.svg = | $(TK_SVG)
tk_stages.pftrace = | $(TK_PFTRACE)
# $(call tk_run,TRACE,KIND)
tk_run = tk-read $(TK_READ_FLAGS) $(call tk_path,$(1)) $(if $(TK_FILTER),| $(TK_FILTER)) \
	$(tk_stages$(suffix .$(2))) -o $(call tk_path,$@)

# $(call tk_rules,PREREQUISITE,TRACE,KINDS[,:]); a second colon keeps make from remaking the trace.
define tk_rule
%.$(3):$(4) $(1)
	$$(call tk_run,$(2),$(3))
endef
tk_rules = $(foreach kind,$(3),$(eval $(call tk_rule,$(1),$(2),$(kind),$(4))))

$(foreach suffix,$(TK_SUFFIXES),$(call tk_rules,%.$(suffix),$$<,tk csv svg pftrace))
$(foreach inside,metadata kernel ust,$(call tk_rules,%/$(inside),$$*,tk csv svg pftrace,:))

# These three are outputs as well as traces. A rule that went back from one to another could write
# over an original with what was made from it, so that way the suffix is kept, as in NAME.csv.tk.
$(call tk_rules,%.pftrace,$$<,tk csv svg,:)
$(call tk_rules,%.tk,$$<,csv svg tk.pftrace)
$(call tk_rules,%.csv,$$<,csv.tk csv.svg csv.pftrace,:)
