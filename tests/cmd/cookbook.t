The recipes of tk-cookbook(7): their answers, and those that need make, cron and ssh.

## a cyclictest spike, and missed deadlines
$ cp $DATA/board.dat trace.dat; recipe 'A cyclictest spike' | sh -e | grep -m1 -A1 waited
$ recipe 'Missed deadlines' | sh -e | grep -E '^173|took'
cyclictest-173 (prio 19) waited 20.27ms, from 15.924685870s
  11.98ms  59.1%  queued behind softirq SCHED on CPU 3
173     18  20.38ms      20.27ms   11.1ms
activation in cyclictest-170 (prio 19) took 36.09ms, from 15.346255953s

## an off-CPU flame graph, time at each frequency, and a slow start-up
$ cp $DATA/offcpu.txt $DATA/phone.txt .; recipe 'An off-CPU flame graph' | sh -e; grep -o -m1 'rt_spin_lock: [0-9a-z]*' off.svg
$ recipe "A task's time at each frequency" | sh -e | xargs
$ recipe 'A slow Android start-up' | sh -e | grep -E 'woken by|^app'
rt_spin_lock: 111us
khz sum_dur 400000 2ms 2000000 2ms
     40ms  91.1%  slept until woken by system_server-500, which
app   40.06ms  system_server

## system calls, of which some sleep and some never return
$ printf '%s\n' _ts,_event,_pid 1000,syscall_entry_read,7 2000,syscall_entry_exit,8 3000,compat_syscall_entry_write,9 \
$   4000,compat_syscall_exit_write,9 9000,syscall_exit_read,7 > kernel
$ recipe 'System calls from LTTng' | sh -e | tail -n +2 | xargs
compat_syscall_entry_write 1 1us 1us syscall_entry_read 1 8us 8us

## the pattern rules, in parallel, and only for what is new
$ mkdir runs; waits 1 2 > runs/a.dat; waits 3 > "runs/b'&.dat"; recipe 'Pattern rules' > Makefile
$ make -s -j8 -I $ROOT/share && ls -A runs | xargs -d '\n'
$ cut -d, -f1,2 runs/a.csv; grep -c '<svg' runs/a.svg; tk-read -e sched_waking runs/a.pftrace | cells pid
$ make -q -I $ROOT/share; echo $?
$ touch -d 2000-01-01 runs/a.svg; make -I $ROOT/share | grep -o -- '-o .*'
a.csv a.dat a.pftrace a.svg b'&.csv b'&.dat b'&.pftrace b'&.svg
_ts,_event
1000011000,latency
1000033000,latency
1
7
7
0
-o 'runs/a.svg'

## every kind of output from every kind of trace
$ waits 1 2 > text.txt; gzip < text.txt > packed.txt.gz; tk-read text.txt -o stored.tk
$ tk-writepf stored.tk -o perfetto.pftrace; tk-print --csv stored.tk -o table.csv; cp $DATA/board.dat .
$ for name in text packed perfetto board; do set -- "$@" $name.tk $name.csv $name.svg $name.pftrace; done
$ make -s -j4 -f $ROOT/share/tk.mk "$@" stored.csv stored.svg stored.tk.pftrace table.csv.tk table.csv.svg table.csv.pftrace; echo $?
$ mv stored.tk.pftrace stored.pftrace
$ for name in text packed stored perfetto table.csv board; do
$     echo $name $(tk-read $name.tk $name.pftrace | tk-select -e sched_switch | tk-stats count | cells count) $(grep -c '<svg' $name.svg)
$ done
$ mkdir -p ctf session/kernel; touch ctf/metadata
$ make -n -f $ROOT/share/tk.mk ctf.tk session.csv | tr -s ' '
0
text 10 1
packed 10 1
stored 10 1
perfetto 10 1
table.csv 10 1
board 6510 1
tk-read 'ctf' -o 'ctf.tk'
tk-read 'session' | tk-print --csv -o 'session.csv'

## a filter that finds the waits serves the drawing too
$ waits 100 200 3000 > a.txt
$ make -s -f $ROOT/share/tk.mk a.svg TK_FILTER="tk-latency | tk-select 'latency < 1ms'"; grep -o -m1 '[0-9]* values' a.svg
2 values

## no rule writes over an original
$ waits 1 | tk-read -o a.tk; tk-writepf a.tk -o b.pftrace; tk-print --csv a.tk -o c.csv
$ touch -d 2000-01-01 a.tk b.pftrace c.csv; cksum a.tk b.pftrace c.csv > before
$ for round in 1 2; do
$     make -s -f $ROOT/share/tk.mk a.tk a.tk.pftrace a.csv a.svg b.pftrace b.tk b.csv b.svg c.csv c.csv.tk c.csv.pftrace 2>&1; echo $?
$ done
$ cksum a.tk b.pftrace c.csv | cmp - before && echo same
0
0
same

## a broken trace fails make and leaves no output
$ head -c 5000 $DATA/board.dat > cut.dat
$ make -k -s -j4 -f $ROOT/share/tk.mk cut.tk cut.csv cut.svg cut.pftrace; echo $?; ls -A
2
cut.dat

## the nightly report under cron: silent, incremental, and failing for as long as the budget is broken
$ need flock
$ cp -r $ROOT/examples/nightly .; mkdir runs; waits 100 200 > runs/mon; waits 300 > 'runs/tue 06:30'
$ cron() { env -i HOME="$PWD" PATH="$BUILD/bin:/usr/bin:/bin" /bin/sh -c "$(recipe 'A nightly report' | cut -d' ' -f6-)" > mail 2>&1; echo "status $?"; }
$ cron; cat mail; grep -o '[0-9] of [0-9] runs are[^<]*' report/index.html
$ ls -i --full-time report report/work > before; cron; ls -i --full-time report report/work | cmp - before
$ ls -i report/work/*.tk > before; waits 50 3000 > runs/wed; touch -d 2000-01-01 runs/wed
$ cron; head -1 mail; cron; head -1 mail
$ ls -i report/work/*.tk | grep -cvFf before; grep -o '<strong>.*</p>' report/index.html
$ waits 50 1500 > runs/wed; touch -d 1999-01-01 runs/wed; cron; cat mail
$ rm runs/wed; cron; cat mail; grep -c wed report/index.html
status 0
0 of 2 runs are over the budget of 2ms.
status 0
status 2
wed: t7 waited 3ms
status 2
wed: t7 waited 3ms
1
<strong>wed</strong>: t7 (pid 7) waited 3ms for CPU 0, from 1.000080000s. Culprit: t5 3ms.</p>
status 0
status 0
0

## the report with no environment at all, from the source tree
$ mkdir -p tk/examples traces; cp -r $ROOT/examples/nightly tk/examples; ln -s $BUILD tk/build; waits 100 > traces/a
$ env -i "$(command -v make)" -f tk/examples/nightly/Makefile 2>&1; echo $?; ls report
0
index.html
work

## the report follows its settings, and is made in spite of runs that cannot be measured
$ mkdir traces; waits 100 > traces/good
$ report() { make -s -f $ROOT/examples/nightly/Makefile "$@" 2> err; echo $?; grep '^[a-z]*: [tch]' err; }
$ report; report BUDGET=50us; report WHERE='prio < 100'; report TRACES=missing
$ head -c 5000 $DATA/board.dat > traces/cut; report; report; grep -o '[0-9] of [0-9] runs are[^<]*' report/index.html
0
2
good: t7 waited 100us
2
good: has no waits to measure
2
2
cut: could not be read
2
cut: could not be read
0 of 1 runs are over the budget of 10ms. 1 more could not be measured.

## the page is self-contained, and names stay text
$ mkdir traces; waits 100 | sed -e '1i # tracer: nop' -e 's/t7/<script>\&"/g; s/t5/<img src=x>/g' > 'traces/<b>$(touch x)`id`'\''#%*.txt'
$ waits 5 > "traces/$(printf -- '-caf\351')"
$ make -s -f $ROOT/examples/nightly/Makefile; echo $?; ls traces | wc -l
$ python3 - << 'EOF'
$ import html.parser
$ class Page(html.parser.HTMLParser):
$     tags, text = set(), ""
$     def handle_starttag(self, tag, attributes): self.tags |= {tag, *dict(attributes)}
$     def handle_data(self, data): self.text += data
$ page = Page(); page.feed(open("report/index.html", encoding="utf-8").read())
$ print(page.tags & {"svg", "script", "img", "b", "link", "src", "href"})
$ print([each in page.text for each in ('<script>&"', "<img src=x>", "<b>$(touch x)`id`'#%*.txt", "-caf")])
$ EOF
0
2
{'svg'}
[True, True, True, True]

## over ssh the answer is the local one, and a job that fails, is cut off or dies fails the pipeline
$ PATH=$PATH:/usr/sbin; need sshd ssh parallel
$ mkdir runs remote-bin; cp $DATA/board.dat runs/a.dat; waits 70000 5 > runs/b.dat
$ recipe 'SEVERAL MACHINES' > recipe.sh
$ tk-read "$PWD"/runs/*.dat | tk-latency | tk-hist latency > local
$ cat > steps.sh << 'EOF'
$ remote_reader() { printf '#!/bin/sh\ncase $1 in *b.dat) %s ;; esac\nexec "%s" "$@"\n' "$1" "$BUILD/bin/tk-read" > remote-bin/tk-read; chmod +x remote-bin/tk-read; }
$ attempt() { sh recipe.sh > out 2> err; echo "$1: status $?, $(cmp -s out local && echo same || wc -c < out)"; cat err >&2; }
$ remote_reader "echo \$SSH_CONNECTION > '$PWD/seen'"; attempt whole; cut -d' ' -f3 seen
$ remote_reader 'set -- /nonexistent'; attempt failed
$ rm remote-bin/tk-read
$ printf '#!/bin/sh\n"%s" | head -c 2000\n' "$BUILD/bin/tk-latency" > remote-bin/tk-latency; chmod +x remote-bin/tk-latency; attempt cut
$ printf '#!/bin/sh\nmkdir "%s/once" 2> /dev/null && kill -KILL $$\nexec "%s"\n' "$PWD" "$BUILD/bin/tk-latency" > remote-bin/tk-latency; attempt died
$ EOF
$ with-sshd sh steps.sh
whole: status 0, same
127.0.0.1
failed: status 1, 0
cut: status 1, 0
died: status 1, 0

## a check that matches fails make each time
$ waits 1 2 > a.txt
$ for i in 1 2; do make -s -f $ROOT/share/tk.mk a.csv TK_FILTER='tk-select --fail true'; echo $?; done; ls
2
2
a.txt

## the report judges the latest runs, cuts out the worst wait and says why it took so long
$ mkdir traces; report() { make -s -f $ROOT/examples/nightly/Makefile; grep -o -e 'The latest [^<]*' -e 'It takes[^<]*' report/index.html; }
$ for i in 1 2 3 4 5 6; do waits 1$i 10$i > traces/0$i; done; report
$ waits 12 103 > traces/07; waits 14 102 > traces/08; report
$ waits 50 900 > traces/09; waits 55 800 > traces/10; report; grep -c '<circle' report/index.html
$ sed -n '/^<pre>tk-read/,/<.pre>/p' report/index.html | sed 's/<[^>]*>//g' | sh; tk-read worst.pftrace | tk-latency | cells latency | tail -n 1
$ grep -m1 -A2 '<h3>' report/index.html | sed 's/<[^>]*>/ /g' | xargs
It takes 7 runs to tell a change from noise.
The latest 2 runs are like the 6 before.
The latest 2 runs are worse than the 8 before.
30
900000
t7 (prio 120) waited 900us in 09, from 1.000080000s 900us 100.0% behind t5 (prio 120)
