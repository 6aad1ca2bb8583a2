tk-select. Its expressions are in expr.t.

## rows of a real trace, against awk
$ tk-read "$DATA/board.dat" > b.tk
$ tk-select 'next_prio < 100' b.tk | cells _ts | wc -l
$ tk-select 'next_pid > 0 && prev_comm ~ "*e*"' b.tk | cells _ts,prev_comm,next_comm,prev_state > got
$ cells next_pid,_ts,prev_comm,next_comm,prev_state < b.tk | awk -F, '$1 > 0 && $3 ~ /e/' | cut -d, -f2- | cmp - got && test -s got && echo same
$ tk-select '_cpu == 1' b.tk | tk-print --json > got
$ tk-print --json b.tk | grep '"_cpu":1,' | cmp - got && test -s got && echo same
458
same
same

## events by name and glob, and one that matches nothing
$ story '1 waking 7' '2 wakeup 7' '3 switch 0 R 7' | tk-read > t.tk
$ tk-select -e 'sched_wak*' < t.tk | cells _event | xargs
$ tk-select -e sched_swtich < t.tk 2> err | tk-print; echo $?; cat err
sched_waking sched_wakeup
0
tk-select: warning: no event matches 'sched_swtich'; did you mean sched_switch?

## -f makes a table, and the expression still sees the other fields
$ story '1 e a=1 b=2 load={5 6}' '2 f a=3' | tk-read | tk-select -f b,_event,load1,b 'a > 0' | tk-print --csv
b,_event,load1
2,e,6
,f,

## -s adds and replaces, in order, and the condition sees the result
$ story '1 e a=1' '2 e a=5' '3 f b=1' | tk-read > t.tk
$ tk-select -s 'a=a * 2' -s 'c = a + 1' 'c > 3' t.tk | cells a,c
$ tk-select -s 'c=a + 1' -s '_event=has(c) ? "with" : "without"' -s '_ts=_ts - 1s' true t.tk | cells _ts,_event,c
10,11
1000,with,2
2000,with,6
3000,without,

## an empty result still declares its fields
$ story '1 e a=1' | tk-read > t.tk
$ tk-select 'a > 5' t.tk | tk-print --csv -f a && tk-select -s b=a -f b 'a > 5' t.tk | tk-print --csv
$ tk-select -f aa true t.tk 2>&1 > /dev/null
a
b
tk-select: no record has the field 'aa'; did you mean a?

## the window is half open, and clips only _ts, start and dur
$ story '10 waking 7' '20 e n=1' '30 e n=2' '50 switch 0 R 7' | tk-read | tk-latency --pass |
$   tk-select --from 1.00002s --to 1.00003s -s 'twice=dur * 2' | cells _event,_ts,start,dur,latency,twice
e,1000020000,,,,
latency,1000030000,1000020000,10000,40000,20000

## fields that are only called start and dur are not clipped
$ story '10 e start=0 dur=2000000000' '30 e start=0 dur=2000000000' | tk-read | tk-select --from 1.00002s | cells _ts,start,dur
1000030000,0,2000000000

## a record with no time is in no window
$ printf 'a,b\n1,2\n' | tk-read | tk-select --to 1s 2> err | cells a; cat err
tk-select: warning: records left out of the window because they have no time: 1 (first at the input)

## losses pass every filter, unless -e names them
$ story '1 e a=1' lost '3 e a=2' | tk-read -q > t.tk
$ tk-select -e e -f a --from 1.000002s 'a > 5' t.tk | tk-select -e _lost | cells _ts,count
$ tk-select -e _lost,e --head 2 true t.tk | cells _event | xargs
$ tk-select --head 2 true t.tk | cells a | xargs
$ tk-select --fail 'a > 5' t.tk > /dev/null; echo $?
1000002000,40
e _lost
1 2
0

## --head ends endless input with success
$ { yes 't-1 [000] 1.000001: e: a=1' | tk-read; echo "read $?" >&2; } 2> err | tk-select --head 3 | cells a | xargs; cat err
$ story '1 e a=1' | tk-read > t.tk; tk-select --head 3 true t.tk t.tk t.tk t.tk | cells a | xargs
$ tk-select --head 0 true t.tk | tk-print --csv -f a
1 1 1
read 0
1 1 1
a

## --fail gives status 3, in later stages too, and keeps the output
$ story '1 e a=1' | tk-read > t.tk
$ tk-select --fail 'a == 1' t.tk | tk-select true | tk-print > /dev/null; echo $?
$ tk-select --fail 'a == 2' t.tk | tk-print; echo $?
$ tk-select --fail --head 1 -o out.tk true t.tk; echo $?; tk-print --csv -f a out.tk
3
0
3
a
1

## a check that could never match fails
$ story '1 e a=one' | tk-read | tk-select --fail 'a > 1' 2> err > /dev/null; echo $?; tail -1 err
1
tk-select: the expression cannot be true of this input, so --fail would check nothing

## a file in place of the expression
$ story '1 e a=1' | tk-read > t.tk; cp t.tk a; cp t.tk run
$ tk-select -e e t.tk 2>&1 | head -1; tk-select run > out 2> /dev/null; echo $?
$ tk-select a t.tk | cells a; tk-select a < t.tk | cells a
tk-select: t.tk is a file, but the expression comes first; to keep every record, write 'tk-select true t.tk'
2
1
1

## wrong usage
$ for options in '-s a' '-s =1' '-s a==1' '-s a=' '--from 2s --to 1s' '--head -1' '--fail --head 0'; do
$   tk-select $options > out 2> /dev/null; echo $?
$ done | xargs
2 2 2 2 2 2 2

## a cut input fails
$ tk-read "$DATA/board.dat" | head -c 200000 | tk-select 'next_pid < 0' 2> /dev/null | tk-print 2> /dev/null; echo $?
1

## a later --head does not hide a failed check
$ tk-read "$DATA/board.dat" -o b.tk
$ for between in cat 'tk-select true' 'tk-sort next_pid' 'tk-stats -g next_pid count'; do
$   tk-select --fail 'next_pid > 0' b.tk | $between | tk-select --head 1 | tk-print > /dev/null; echo $?
$ done | xargs
$ tk-select --fail 'next_pid < 0' b.tk | tk-stats count | tk-select --head 1 | tk-print > /dev/null; echo $?
3 3 3 3
0

## a window that misses the whole input, and a time without its unit, are warned about
$ story '10 a n=1' '90 b n=2' | tk-read > t.tk
$ said() { tk-select "$@" t.tk 2>&1 > /dev/null | sed 's/.*warning: //; s/;.*//'; }
$ said --to 1s true; said --from 2s -e a true; said --from 1.00002s --to 1.00003s true; said --from 1.00005s -e a true
$ said '_ts < 1.5'; said '_ts < 1.5s && _ts > 1e3 && _ts / 1000 > 0.5 && n < 1.5'
the window misses the input, whose first event is at 1.000010000s
the window misses the input, whose last event is at 1.000090000s
'_ts < 1.5' compares with a fraction of a nanosecond

## a new _ts leaves the old extent behind, and analyses refuse gaps that stay on the old clock
$ story '0 switch 0 R 7' '50 work n=1' | tk-read | tk-select -s '_ts=_ts - 1s' | tk-spans -e sched_slice --open | cells start,dur
$ story '0 waking 7' lost '50 switch 0 R 7' | tk-read -q | tk-select -s '_ts=_ts - 1s' | tk-latency > out; echo $?
$ story '0 work n=1' | tk-read -q --from 2s | tk-select -s '_ts=_ts - 1s' | tk-select --fail true > out; echo $?
0,50000
1
1

## a stream whose gaps were filtered out is no longer whole
$ story '0 switch 0 R 5' '1 waking 7' lost '50 switch 5 R 7' > t.txt; tk-read -q -e 'sched_*,_lost' t.txt > t.tk
$ tk-select -e 'sched_*' true t.tk | tk-latency > out; echo $?
$ tk-select '_event != "_lost"' t.tk | tk-latency > out; echo $?
$ tk-select true t.tk | tk-latency | tk-stats count | cells count
1
1
0

## a check cannot ask for an event that was left out, by a glob or by its name in the expression
$ story '1 oom_kill pid=1' '2 work n=1' | tk-read -e work > t.tk
$ check() { tk-select --fail "$@" t.tk > out; echo $?; }
$ { check -e 'oom*' true; check '_event == "oom_kill"'; check '_event ~ "oom*" || n > 5'; } | xargs
$ { check -e '*' 'n > 5'; check '_event != "work"'; check '_event == "panic"'; } | xargs
$ story '1 tracing_mark_write B|99|a' '9 tracing_mark_write E' | tk-read | tk-select '_cpu == 0' | tk-spans > t.tk; check 'dur > 1us'
1 1 1
0 0 0
1
