# One HTML page from a folder of nightly traces, and a check of their latency. See tk-cookbook(7).
#
#     make -f examples/nightly/Makefile -j4 TRACES=/srv/traces OUT=/srv/www/latency BUDGET=2ms
#
# It reads only the traces that are new. It says nothing and succeeds if all is well, and fails
# each time it is run while any trace is over budget or cannot be measured.

# Each file or folder in TRACES is a run, unless its name starts with a dot. Names sort by age.
TRACES ?= traces
# Takes index.html, and work files. Make allows no spaces in this path.
OUT ?= report
# The longest wait that is allowed.
BUDGET ?= 10ms
# Which waits count, in SQL on the table `latency`: for real-time tasks, prio < 100.
WHERE ?= true

here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
work := $(abspath $(OUT))/work
quote = '$(subst ','\'',$(1))'

# Cron's PATH is short. The last folder serves when this is run from tk's source tree.
export PATH := $(or $(PATH),/usr/bin:/bin):/usr/local/bin:$(here)/../../build/bin

# Each task's worst wait: beside max(), SQLite takes the other columns from that wait's row.
query := create view waits as select * from latency where $(WHERE); \
	select comm, pid, prio, count(*) as waits, max(latency), latency, start, _cpu as cpu, \
		culprit_comm, culprit_pid, culprit_time, irq_time + softirq_time as irq_time, \
		(select median(latency) from waits) as run_p50, \
		(select percentile(latency, 99) from waits) as run_p99 \
	from waits group by comm

# Make cannot hold a name with a space or a colon, so each run goes by a hash. That changes with
# the trace or the query, which is what has a run read again.
runs := $(shell PATH=$(call quote,$(PATH)) python3 $(here)/runs.py -- \
	$(call quote,$(TRACES)) $(work) $(call quote,$(query)) $(call quote,$(BUDGET)))
ifneq ($(.SHELLSTATUS),0)
$(error no report was made)
endif

.PHONY: check
.SILENT:
.DELETE_ON_ERROR:

# The verdict is a file, and this goal is not, so a broken budget fails with nothing left to do too.
check: $(OUT)/index.html $(work)/problems.txt
	test ! -s $(work)/problems.txt || { cat $(work)/problems.txt >&2; exit 1; }

# A trace that cannot be read does not hold up the page, which names it. It is tried again next time.
$(work)/%.tk: | $(work)/%.name
	cd -- $(call quote,$(TRACES)) && \
	tk-sql -j1 --stream -c $(call quote,$(query)) -o $@ -- "$$(cat $(work)/$*.name)" \
		2> $(work)/$*.log || cat $(work)/$*.log >&2

# The causes of the run's worst waits. WHERE is SQL, so tk-why is told those waits one by one.
# If this fails, the page is made without them.
$(work)/%.why: $(work)/%.tk
	test -e $< || exit 0; \
	worst=$$(tk-sort -q -r --head 5 latency $< | tk-print -q --csv -f pid,start | \
		sed '1d; s/^/pid == /; s/,/ \&\& start == /; s/$$/ ||/'); \
	cd -- $(call quote,$(TRACES)) && \
	tk-read -q -- "$$(cat $(work)/$*.name)" | tk-why -q "$$worst false" | \
		tk-stats -q -g of_pid,of_start,cause,by,by_pid,by_prio 'dur=sum(dur)' | tk-print -q --json -o $@ || true

$(work)/tasks: $(runs:%=$(work)/%.tk) $(work)/index.json
	printf '%s\n' $(work)/*.tk | tk-read -q --file-list - | \
		tk-select -q -s $(call quote,over=latency > $(BUDGET)) -o $@

$(work)/tasks.json: $(work)/tasks
	tk-print -q --json $< -o $@

$(work)/runs.svg: $(work)/tasks
	tk-stats -q -g _trace 'worst=max(latency)' $< | tk-hist -q --svg worst -o $@

$(OUT)/index.html $(work)/problems.txt &: $(work)/tasks.json $(work)/runs.svg $(runs:%=$(work)/%.why) \
		$(wildcard $(here)/*.py)
	python3 -B $(here)/page.py $(work) $(OUT)/index.html
