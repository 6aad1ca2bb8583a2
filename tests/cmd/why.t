tk-why. property/test_truth.py checks its causes against a simulated kernel.

## the causes of a real recording's waits add up to them, and its report names the worst
$ tk-read $DATA/board.dat > b.tk; tk-why true b.tk | summary dur | cut -d' ' -f2
$ tk-why --report --worst 1 'prio < 100' b.tk | sed -n '1p; 12,$p'
2221026054
458 waits, 350.7ms in all
cyclictest-173 (prio 19) waited 20.27ms, from 15.924685870s
  11.98ms  59.1%  queued behind softirq SCHED on CPU 3
  8.147ms  40.2%  queued behind sleep-176 on CPU 3, of lower priority (120 against 19)

Timer interrupts and IPIs may be missing, and then count as what they interrupted. Record irq_vectors on x86, or ipi on Arm.

To see the worst in ui.perfetto.dev:
  tk-read --from 15.91s --to 15.96s b.tk |
    tk-latency --pass | tk-writepf -o moment.pftrace

## every field of a cause
$ story '0 switch 7 S 0' '1 cpu_idle state=2 cpu_id=0' '10 wakeup 7' '14 cpu_idle state=4294967295 cpu_id=0' '15 switch 0 R 5' \
$   '25 switch 5 S 7' | tk-read | tk-why | tk-print --csv
_ts,_event,_cpu,_pid,_comm,_trace,pid,comm,prio,start,dur,depth,state,cause,by,by_pid,by_prio,letter,io_wait,blocked_function,idle_state,of,of_name,of_pid,of_comm,of_start,of_dur
1000014000,cause,0,7,t7,-,7,t7,120,1000010000,4000,0,runnable,idle,,,,,,,2,1,latency,7,t7,1000010000,15000
1000015000,cause,0,7,t7,-,7,t7,120,1000014000,1000,0,runnable,idle,,,,,,,,1,latency,7,t7,1000010000,15000
1000025000,cause,0,7,t7,-,7,t7,120,1000015000,10000,0,runnable,task,t5,5,120,,,,,1,latency,7,t7,1000010000,15000

## a chain of wakes, as records and as a story
$ as() { story "$2" | sed "s/^t99-99/t$1-$1/; s/d\.\.2\./d.${3:-.}2./"; }
$ { story '0 switch 0 R 7' '0 switch 8 D 0 @1'; as 7 '10 tracing_mark_write B|7|job'; story '20 switch 7 S 0'
$   as 0 '30 irq_handler_entry irq=3 name=disk @1' h; as 0 '32 wakeup 8 @1' h; as 0 '32 sched_blocked_reason pid=8 iowait=1 caller=io_schedule @1' h
$   as 0 '35 irq_handler_exit irq=3 ret=handled @1' h; story '35 switch 0 R 8 @1'; as 8 '90 wakeup 7 @1' | sed s/cpu=001/cpu=000/
$   story '95 switch 0 R 7'; as 7 '100 tracing_mark_write E|7'; } | tk-read | tk-spans --pass > s.tk
$ tk-why -e slice true s.tk | cells dur,depth,pid,state,cause,by,letter,io_wait
$ tk-why -e slice --report true s.tk | sed -n '/^job/,/^$/p'
10000,0,7,running,self,,,
12000,1,8,sleeping,sleep,disk,D,1
3000,1,8,runnable,hardirq,disk,,
55000,1,8,running,self,,,
5000,0,7,runnable,idle,,,
5000,0,7,running,self,,,
job in t7-7 (prio 120) took 90us, from 1.000010000s
     70us  77.8%  slept until woken by t8-8, which
     55us  61.1%    ran on CPU 1
     12us  13.3%    blocked in io_schedule, for I/O, until hardirq disk
      3us   3.3%    queued behind hardirq disk on CPU 1
     15us  16.7%  ran on CPU 0
      5us   5.6%  queued while leaving idle on CPU 0

## a chain of 50,000 tasks
$ awk 'BEGIN { print "_ts,_event,_cpu,_pid,pid,prev_pid,prev_state,next_pid,start,dur"; n = 50000
$   for (p = n; p > 0; p--) print "0,sched_switch,0,,," p ",S," (p > 1 ? p - 1 : n + 1) ",,"
$   for (p = n; p > 0; p--) { t++; print t ",sched_wakeup,0," p + 1 "," p ",,,,,"; print t ",sched_switch,0,,," p + 1 ",S," p ",," }
$   print t ",job,,1,,,,,0," t }' | tk-read > chain.tk
$ tk-why -e job true chain.tk | tk-stats 'count,sum(dur),max(depth)' | cells count,sum_dur,max_depth
$ test $(tk-why -e job --report true chain.tk | wc -l) -lt 60 && echo short
50000,50000,50000
short

## what lies before a window, or in a gap, is unknown
$ story '0 switch 0 R 5' '10 wakeup 7' '90 switch 5 S 7' | tk-read --from 1.00005s | tk-why | cells dur,cause,by | xargs
$ printf '_ts,_event,_cpu,_pid,prev_pid,next_pid,start,dur\n5,sched_switch,0,,0,7,,\n8,_lost,0,,,,,\n20,sched_switch,0,,0,7,,\n30,job,,7,,,0,30\n' |
$   tk-read -q | tk-why -e job | cells dur,cause | xargs
40000,unknown, 40000,task,t5
20,unknown 10,self

## --worst keeps the longest of all traces, and --pid chooses a task
$ story '0 switch 0 R 5' '1 wakeup 7' '2 wakeup 8' '10 switch 5 S 7' '30 switch 7 S 8' > a; story '0 wakeup 9' '15 switch 0 R 9' > b
$ tk-read a b | tk-why --worst 2 | cells _trace,of_pid,of_dur,dur | xargs
$ tk-read a b | tk-why --pid 7 | cells of_pid
a,8,28000,8000 a,8,28000,20000 b,9,15000,15000
7

## an interval that ends with its task, and a starved task, are explained
$ story '0 switch 0 R 5' '1 wakeup 7' '10 switch 5 S 7' '30 switch 7 X 5' > t
$ tk-read t | tk-spans -e activation --pass | tk-why -e activation | cells cause,dur | xargs
$ story '0 switch 0 R 99' '1 wakeup 7' '900 work n=1' | tk-read | tk-why --report | grep -A1 waited
task,9000 self,20000
t7-7 (prio 120) waited at least 899us, from 1.000001000s
    899us   100%  queued behind t99-99 on CPU 0

## input that cannot be explained says what to do
$ tk-read $DATA/board.dat > b.tk; said() { tk-why "$@" 2>&1 > out | grep -v warning | cut -d';' -f1; }
$ tk-spans b.tk | said -e slice; said -e sched_switch true b.tk; said -e slice true b.tk; tk-spans --pass b.tk | said -e irq_slice
$ tk-select '_event != "softirq_exit" || vec == 1' b.tk | said
tk-why: the input has no sched_switch events beside its intervals
tk-why: -e names no intervals of the input
tk-why: -e names no intervals of the input
tk-why: the intervals have no task
tk-why: the input has only some of the softirq_exit records, but all are needed

## the report names the trace among several, and gives no command that cannot work
$ story '0 switch 0 R 5' '1 wakeup 7' '10 switch 5 S 7' > a; story '20 switch 0 R 6 @1' > b
$ tk-read a b | tk-why --report | grep -c '^a:$'
$ tk-read --merge a b | tk-why --report | grep -o 'tk-read --from.*'
$ story '0 switch 0 R 99' '1 waking 7' '900 work n=1' | tk-read | tk-why --report | grep -o 'not known: .*'
1
tk-read --from 0.9999s --to 1.0002s --merge TRACE... |
not known: only sched_wakeup tells the CPU of a task that never runs

## names stay text in the report and in its command
$ story '0 switch 0 R 5' '1 wakeup 7' '9 switch 5 S 7' | sed "s/comm=t5/comm=$(printf 'a\033[2J')/" > "it's; x"
$ tk-read "it's; x" | tk-why --report | grep -e queued -e tk-read
      8us   100%  queued behind a\x1b[2J-5 on CPU 0
  tk-read --from 0.9999s --to 1.0002s 'it'\''s; x' |

## the cookbook's start-up and frequencies
$ tk-read $DATA/phone.txt | tk-spans --pass | tk-why -e slice --report | grep -A2 took
$ tk-read $DATA/phone.txt | tk-spans -e binder | cells comm,dur,server_comm
$ tk-read $DATA/phone.txt | tk-spans -e sched_slice --pass | tk-join --asof cpu_frequency --on cpu_id=_cpu --take khz=state --at split |
$   tk-select -e sched_slice 'comm == "app"' | tk-stats -g khz 'sum(dur)' | cells khz,sum_dur | xargs
activityResume in app-700 (prio 120) took 43.9ms, from 10.000100000s
     40ms  91.1%  slept until woken by system_server-500, which
  39.96ms  91.0%    ran on CPU 1
app,40060000,system_server
400000,2000000 2000000,2000000

## behind an analysis without --pass, the recording is not blamed
$ waits 3 | tk-read > t.tk; tk-latency t.tk | tk-why --report 2>&1; echo $?
$ tk-spans -q t.tk | tk-why --report 2>&1 | grep -c -- --pass; tk-latency --pass t.tk | tk-why | cells dur
$ story '1 e a=1' | tk-read | tk-why --report 2>&1 | grep -c 'record with'
tk-why: the input has intervals, but not the sched_switch events that waits are found from; drop the tk-latency or tk-spans before, or give it --pass
1
1
3000
1
