Stored streams must open in every later release. Never change or remake the files in data/frozen.

## version 1: every frame and every storage
$ cd $DATA/frozen; tk-print --json v1-every-frame.tk > $OLDPWD/got; echo $?; diff v1-every-frame.jsonl $OLDPWD/got
$ tk-select -e _lost true v1-every-frame.tk | tk-print --csv -f _ts,_cpu,count,since,until
$ tk-select --head 1 true v1-every-frame.tk | tk-print -f _ts,address,dur
$ tk-info v1-every-frame.tk | grep -c 'skipped_lines  *3 .*first.dat:7'
$ tk-read v1-every-frame.tk | tk-print --json | diff v1-every-frame.jsonl -
3
_ts,_cpu,count,since,until
4000,2,40,4000,9000
         _ts             address    dur
0.000001000s  0xffffffff81000000  1.5ms
1

## version 1: a recording, as tk-read and tk-latency wrote it
$ tk-print --json $DATA/frozen/v1-recording.tk | diff $DATA/frozen/v1-recording.jsonl - && echo same
same

## version 1: a failed stream and an interrupted one stay so
$ cd $DATA/frozen; tk-print v1-failed.tk 2>&1; echo $?
$ sh -c 'tk-print v1-interrupted.tk 2>&1; echo $?'
tk-print: v1-failed.tk: an earlier stage failed (tk-read: cut.dat: the file is cut short)
1
tk-print: the input was interrupted before its end, so the result is partial
130

## version 1: a check that matched is known before the end
$ tk-select --head 1 true $DATA/frozen/v1-matched.tk | tk-print --csv -f n; echo $?
n
1
3

## version 1: a window, with its extent, its lead-in and what was left out
$ cd $DATA/frozen; tk-spans --open v1-window.tk | cells _event,pid,start,dur,self,open | sed -n 1,7p
$ tk-latency v1-window.tk | cells pid,latency,waker_pid
$ tk-join --pair cpu_frequency,cpu_frequency --open v1-window.tk | cells begin_state,dur
$ tk-info v1-window.tk | grep -c -e '^lead-in: *13 ' -e '^left out: *work$' -e '1.000010000s  1.000030000s'
irq_slice,,1000009000,5000,5000,0
slice,99,1000003000,12000,10000,0
sched_slice,7,1000000000,20000,,0
thread_state,7,1000000000,20000,,0
thread_state,8,1000007000,13000,,0
sched_slice,8,1000020000,10000,,1
sched_slice,99,1000002000,28000,,1
8,13000,7
800,29000
3

## version 1: ticks, thinning, another order, and a failure that is known before the end
$ cd $DATA/frozen; tk-info v1-thinned-ticks.tk | grep -c -e '^clock: *ticks' -e '^thinned by CPU: *sched_waking' -e '^reordered'
$ tk-read --clock-rate 3000000000 -q v1-thinned-ticks.tk | cells _ts | xargs
$ tk-select --head 1 true v1-failing.tk 2>&1 > /dev/null | grep -c nothing
3
2000 1000
1
