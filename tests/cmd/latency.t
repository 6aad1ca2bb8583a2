tk-latency. The totals for board.dat agree with a separate model of the rules.

## a real recording
$ tk-read $DATA/board.dat > b.tk
$ tk-latency b.tk | summary latency
$ tk-latency --wake-event wakeup b.tk | summary latency
$ tk-latency --preempt b.tk | summary latency
$ cat b.tk b.tk | tk-latency | summary latency
1895 2221026054 34957772
1895 1532158527 34586357
2630 3290398247 56773382
3790 4442052108 34957772

## every field of a wait
$ story '10 waking 7 @1' '12 wakeup 7' '25 switch 0 R 7 @2' | tk-read | tk-latency | tk-print --csv
_ts,_event,_cpu,_pid,_comm,_trace,pid,comm,prio,start,latency,dur,kind,waker_pid,waker_comm,waker_context,process
1000025000,latency,2,7,t7,-,7,t7,120,1000010000,15000,15000,wakeup,99,t99,task,

## a wake is used once, and a wake of a running or preempted task starts nothing
$ story '10 wakeup 7' '10 switch 0 R 7' '20 wakeup 7' '50 switch 7 R+ 8' '60 wakeup 7' '90 switch 8 S 7' |
$   tk-read | tk-latency --preempt | cells kind,latency,waker_pid
wakeup,0,99
preempt,40000,

## a wake that failed does not count
$ story '1 sched_wakeup comm=t7 pid=7 prio=120 success=0 target_cpu=000' '5 wakeup 7' '9 switch 0 R 7' |
$   tk-read | tk-latency | cells latency
4000

## sched_waking before the task has left the CPU
$ early() { story '0 switch 0 R 7' '100 waking 7 @1' "$@" '130 switch 0 R 7' | tk-read | tk-latency | cells latency; }
$ early '103 switch 7 S 0' '108 wakeup 7 @1'
$ early '103 switch 7 S 0'
$ early '101 wakeup 7' '103 switch 7 S 0'
22000
27000

## waits across lost events, backwards in time or past the end are dropped and counted
$ story '0 wakeup 7' lost '50 switch 0 R 7' '60 wakeup 8' '65 switch 7 S 8' '90 wakeup 9' '80 switch 8 S 9' '95 wakeup 7' |
$   tk-read -q | tk-latency 2> err > w.tk; cells pid,latency < w.tk; cat err; tk-info w.tk | grep -c '^waits_open  *1'
8,5000
tk-latency: warning: waits dropped because time steps back, which 'tk-sort _ts' repairs: 1
tk-latency: warning: waits dropped because events were lost during them: 1
1

## a wait does not go on into the next trace
$ story '0 wakeup 7' '1 switch 0 R 8' > a; story '5 switch 0 R 7' '6 wakeup 9' '8 switch 7 S 9' > b
$ tk-read a b | tk-latency | cells _trace,pid,open
a,7,1
b,9,

## input without the events says what to record; no events at all give an empty result
$ story '0 switch 0 R 7' > a; story '0 waking 7' > b; story '0 waking 7' '1 switch 0 R 7' > c
$ for input in a b; do tk-read $input | tk-latency 2>&1 > /dev/null | cut -d';' -f1; done
$ tk-read c | tk-latency --wake-event wakeup 2>&1 > /dev/null | cut -d';' -f1
$ tk-read a c | tk-latency 2>&1 > /dev/null
$ tk-read --from 9s c | tk-latency | tk-print --csv -f latency; echo $?
tk-latency: a has no sched_waking or sched_wakeup events
tk-latency: b has no sched_switch events
tk-latency: c has no sched_wakeup events
tk-latency: warning: traces that lack sched_switch or wake events, and so have no waits: 1 (first at a)
latency
0

## blame adds up a task's turns, and charges interrupts to nobody
$ story '0 switch 0 R 5' '5 softirq_entry vec=1' '10 wakeup 7' '12 irq_handler_entry irq=3 name=x' \
$   '15 irq_handler_exit irq=3 ret=handled' '20 softirq_exit vec=1' '40 switch 5 R 6' '70 switch 6 S 5' '90 switch 5 S 7' |
$   tk-read | tk-latency --blame | cells pid,latency,culprit_pid,culprit_comm,culprit_time,irq_time,softirq_time
7,80000,5,t5,40000,3000,7000

## the worst real-time wait of the recording is mostly a softirq
$ tk-read $DATA/board.dat | tk-latency --blame | cells prio,latency,softirq_time |
$   awk -F, '$1 < 100 && $2 > most { most = $2; soft = $3 } END { printf "%.0f %.0f\n", most / 1e6, soft / 1e6 }'
20 12

## no culprit is guessed where an interrupt's exit is missing, or past the history
$ story '0 switch 0 R 5' '10 wakeup 7' '20 irq_handler_entry irq=3 name=x' '90 switch 5 S 7' | tk-read |
$   tk-latency --blame 2> err | cells pid,culprit_pid; grep -c 'no culprit' err
$ { echo _ts,_cpu,pid,prev_pid,next_pid,_event; echo 0,0,7,,,sched_wakeup
$   seq 140000 | awk '{ print $1 ",0,," 5 + $1 % 2 "," 6 - $1 % 2 ",sched_switch" }'; echo 200000,0,,6,7,sched_switch; } |
$   tk-read | tk-latency --blame | cells pid,culprit_pid
7,
1
7,

## blame follows the queue, and may name an interrupt
$ story '0 switch 0 R 5' '0 switch 0 R 6 @1' '10 wakeup 7' '70 sched_migrate_task comm=t7 pid=7 prio=120 orig_cpu=0 dest_cpu=1' \
$   '80 switch 6 S 7 @1' '100 wakeup 8' '101 local_timer_entry vector=236' '150 local_timer_exit vector=236' '160 switch 5 S 8' |
$   tk-read | tk-latency --blame | cells pid,culprit_pid,culprit_comm,culprit_prio,culprit_time,irq_time
7,5,t5,120,60000,
8,,hardirq:local_timer,,49000,49000

## LTTng's names and priorities, and a waker known only from the switches
$ cat > lttng.csv <<'END'
$ _ts,_event,_cpu,tid,prev_tid,prev_state,next_tid,next_comm,next_prio,vec
$ 1,sched_switch,0,,0,R,5,five,20,
$ 2,irq_softirq_entry,0,,,,,,,1
$ 3,sched_waking,0,7,,,,,,
$ 9,sched_switch,1,,0,R,7,seven,-91,
$ END
$ tk-read lttng.csv | tk-latency | cells pid,comm,prio,latency,waker_pid,waker_comm,waker_context
7,seven,9,6,5,five,softirq

## the process is named once the trace has told it
$ cat > t.txt <<'END'
$ app-20 ( 20) [000] d..2 1.000001: sched_switch: prev_comm=app prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=a very long name for a thread next_pid=21 next_prio=120
$ worker-21 ( 20) [000] d..2 1.000002: sched_switch: prev_comm=worker prev_pid=21 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
$ a very long name for a waker-30 ( 30) [001] d.h2 1.000003: sched_waking: comm=worker pid=21 prio=120 target_cpu=000
$ <idle>-0 (-----) [000] d..2 1.000005: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=worker next_pid=21 next_prio=120
$ END
$ tk-read t.txt | tk-latency | cells pid,_tgid,process,waker_comm,waker_context
21,20,app,a very long name for a waker,hardirq

## --pass puts each wait after its switch
$ story '0 wakeup 7' '5 switch 0 R 7' '6 work n=1' | tk-read | tk-latency --pass | cells _event | xargs
sched_wakeup sched_switch latency work

## sleeping tasks are forgotten without losing a wait
$ awk 'BEGIN { for (p = 10; p < 70010; p++) { print "1," p ",,,sched_wakeup"; print "1,," (p - 1) "," p ",sched_switch" } }' > rows
$ { echo _ts,pid,prev_pid,next_pid,_event; echo 0,7,,,sched_wakeup; cat rows; echo 9,,0,7,sched_switch; } | tk-read | tk-latency | summary latency
70001 9 9

## a wait that the trace shows to be false, or that missing switches put in doubt, is not reported
$ waits() { story "$@" | tk-read | tk-latency | tk-select 'pid == 7' | cells latency | xargs; }
$ echo whole $(waits '1 switch 0 R 5' '2 waking 7' '3 wakeup 7' '4 switch 5 S 7')
$ echo another leaves $(waits '1 switch 0 R 5' '2 waking 7' '4 switch 6 S 7')
$ echo on another CPU $(waits '1 switch 0 R 5 @1' '2 wakeup 7' '3 switch 6 S 0 @1' '4 switch 0 R 7')
$ echo before it $(waits '1 switch 0 R 5' '2 switch 6 S 0' '3 waking 7' '4 switch 0 R 7')
$ echo woken again $(waits '1 waking 7' '2 wakeup 7' '8 waking 7' '9 switch 0 R 7')
$ seen() { story '0 switch 0 R 5 @1' '1 wakeup 7'; echo "t7-7 [001] d..2. 1.000005: $1"; story '9 switch 0 R 7'; }
$ echo seen running $(seen 'work: n=1' | tk-read | tk-latency | cells latency)
$ echo queued on a silent CPU $(story '1 wakeup 7' '9 switch 0 R 7' | sed 's/target_cpu=000/target_cpu=001/' | tk-read | tk-latency | cells latency)
whole 2000
another leaves
on another CPU 2000
before it 1000
woken again 1000
seen running
queued on a silent CPU

## waits that are drawn in a Perfetto file do not show their tasks running
$ tk-read $DATA/board.dat | tk-latency --pass | tk-writepf | tk-read | tk-latency | cells latency | sort -n | sed -n '$=;$p'
1895
34957772

## a recording that begins and ends CPU by CPU, as perf's does, gives no warning and no task two CPUs
$ story '1 switch 5 R 0' '2 switch 5 R 0 @1' '3 switch 0 R 5' '4 switch 0 R 5 @1' '9 work n=1 @2' | tk-read |
$   tk-spans --open -e sched_slice,thread_state 2>&1 | tk-select -e sched_slice 'pid == 5' | cells _cpu,dur
1,5000

## a recording of some CPUs fails unless its tasks stay there; a task on a silent CPU may be starved
$ tk-read $DATA/board.dat | tk-select '_cpu == 0' | tk-print --csv | tk-read > part.tk
$ for tool in tk-latency tk-spans 'tk-why true' 'tk-spans -e sched_slice'; do $tool -q part.tk 2>&1 > out | cut -d, -f1; done
$ away() { story "$@" | sed '/pid=7/s/target_cpu=000/target_cpu=001/' | tk-read | tk-latency -q | cells pid,latency,open; }
$ away '1 wakeup 7' '2 wakeup 7' '3 wakeup 5' '4 switch 0 R 5' '9 work n=1'
$ away '1 wakeup 7' '9 switch 0 R 5'
tk-latency: only some CPUs were recorded
tk-spans: only some CPUs were recorded
tk-why: only some CPUs were recorded
5,1000,
7,8000,1

## a starved task is written, and with --open every wait that is open
$ story '0 waking 5' '10 switch 0 R 5' '20 waking 7' '95 waking 8' '100 work n=1' > t
$ tk-read t | tk-latency | cells pid,latency,open | xargs
$ tk-read t | tk-latency --open | cells pid,latency,open | xargs
$ tk-read -e 'sched_*' t | tk-latency | tk-select --fail 'latency > 50us' > out; echo $?
5,10000, 7,80000,1
5,10000,0 7,80000,1 8,5000,1
3

## no task is starved on a CPU whose switches keep going missing, also behind a window
$ starve() { story "$@" '20 wakeup 7' '100 work n=1' > t; for from in 0 15us; do tk-read --from $from t | tk-latency -q --open | cells pid,latency | wc -l; done | xargs; }
$ starve '1 switch 0 R 5' '2 switch 6 S 5'
$ starve '1 switch 0 R 5' '2 switch 6 S 5' '3 switch 6 S 5'
1 1
0 0

## events that a gap leaves unused are counted
$ cat > gap.csv <<'END'
$ _ts,_event,_cpu,pid,target_cpu,prev_pid,next_pid,since,until
$ 1,sched_switch,0,,,0,5,,
$ 2,_lost,1,,,,,2,60
$ 3,sched_wakeup,0,7,0,,,,
$ 50,sched_switch,0,,,5,7,,
$ 70,sched_wakeup,0,5,0,,,,
$ END
$ for tool in tk-latency tk-spans 'tk-why true'; do tk-read -q gap.csv | $tool 2>&1 > out | grep 'not used'; done
$ tk-sql --perfetto -c 'select count(*) from sched, thread_state' gap.csv 2>&1 > out | grep 'not used'
tk-latency: warning: events not used for waits because others were being lost: 2
tk-spans: warning: events not used for intervals because others were being lost: 2
tk-why: warning: events not used for waits because others were being lost: 2
tk-sql: warning: events not used for intervals because others were being lost: 2 (first at gap.csv)

## a thread that calls exec takes its state with it, and a new task inherits none
$ story '0 switch 0 R 10' '0 switch 0 R 11 @1' '5 switch 10 Z 0' '6 sched_process_exec filename=/x pid=10 old_pid=11 @1' \
$   '7 waking 10' '7 wakeup 10' '50 switch 10 S 0 @1' '60 sched_process_fork parent_pid=99 child_pid=11' '61 wakeup_new 11' \
$   '70 switch 0 R 11' '80 waking 10' '82 switch 11 S 10' | tk-read | tk-latency 2>&1 | cells pid,latency | xargs
11,9000 10,2000

## a loss that is told after a wait which it puts in doubt is an error
$ cat > late.csv <<'END'
$ _ts,_event,_cpu,pid,target_cpu,prev_pid,next_pid,since,until
$ 1,sched_switch,1,,,0,5,,
$ 2,sched_wakeup,0,7,1,,,,
$ 50,sched_switch,0,,,0,7,,
$ 60,_lost,1,,,,,1,60
$ END
$ tk-read -q late.csv | tk-latency 2>&1 > out | grep -c 'said so only after'
1

## a second --pass replaces the waits of the first
$ tk-read $DATA/board.dat | tk-latency --pass | tk-latency --pass | tk-select -e latency | summary latency
1895 2221026054 34957772

## a task's first wait has its process, though text tells that later
$ cat > t.txt <<'END'
$ app-20 ( 20) [000] d..2 1.000001: sched_waking: comm=worker pid=21 prio=120 target_cpu=000
$ app-20 ( 20) [000] d..2 1.000002: sched_switch: prev_comm=app prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=worker next_pid=21 next_prio=120
$ worker-21 ( 20) [000] d..2 1.000009: sched_switch: prev_comm=worker prev_pid=21 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
$ END
$ tk-read t.txt | tk-latency | cells pid,_tgid,process
21,20,app

## a real recording gives no warning; thinned or reordered it is refused, and what was left out is named
$ tk-read $DATA/board.dat > b.tk; tk-latency --preempt b.tk 2>&1 > out | wc -l
$ for filter in '_cpu == 0' '_pid == 163' 'next_prio < 100 || prio < 100'; do tk-select "$filter" b.tk | tk-latency > out; echo $?; done | xargs
$ tk-sort _cpu b.tk | tk-latency > out; echo $?
$ tk-select -f _ts,_cpu,_event,pid,prev_pid,next_pid true b.tk | tk-latency > out; echo $?
$ tk-select '_event != "softirq_entry" || vec == 1' b.tk | tk-latency | summary latency
$ tk-select '_event != "sched_wakeup_new"' b.tk | tk-latency 2>&1 > out | grep -c 'left out sched_wakeup_new'
0
1 1 1
1
1
1895 2221026054 34957772
1

## a check on a field that the trace does not tell fails
$ story '1 waking 7' '9 switch 0 R 7' | tk-read | tk-latency > w.tk
$ tk-select --fail 'process == "t7" || _tgid == 7' w.tk 2>&1 > /dev/null
$ story '1 waking 7' '1 switch 0 R 8' | tk-read | tk-latency -q | tk-select 'latency > 0' 2>&1 > /dev/null
tk-select: warning: no record has process: the trace does not tell it
tk-select: warning: no record has _tgid: the trace does not tell it
tk-select: --fail cannot be judged, since the trace never tells process
