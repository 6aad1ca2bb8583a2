tk-join. tests/property/test_join.py covers --keep, --cut, --open and --at on random traces.

## softirqs of a real trace
$ tk-read "$DATA/board.dat" | tk-join --pair softirq_entry,softirq_exit --on _cpu | summary dur
2253 295249085 16289155

## the fields of a pair
$ story '10 up id=1 size=5' '25 down tag=1 ret=0 @1' | tk-read | tk-join --pair up,down --on id=tag --as io | tk-print --csv |
$   cut -d, -f1-5,10-
_ts,_event,_cpu,_pid,_comm,tag,ret,start,dur,begin__cpu,begin__pid,begin__comm,begin_id,begin_size
1000025000,io,1,99,t99,1,0,1000010000,15000,0,99,t99,1,5

## END's fields give way where their names are taken
$ story '10 up a=1' '25 down start=7 dur=8 begin_a=9 open=3' | tk-read | tk-join --pair up,down --open |
$   cells start,dur,begin_a,open,end_start,end_dur,end_begin_a,end_open
1000010000,15000,1,0,7,8,9,3

## several open BEGINs
$ story '1 up n=1' '2 up n=2' '3 down n=3' '4 down n=4' | tk-read > t.tk
$ for keep in first last stack all; do tk-join --pair up,down --keep $keep t.tk | cells begin_n,n | xargs; done
1,3
2,3
2,3 1,4
2,3 2,4

## globs tell which BEGIN it was
$ story '1 enter_read fd=3' '4 exit_read ret=1' | tk-read | tk-join --pair 'enter_*,exit_*' --on _pid | cells begin__event,dur
enter_read,3000

## keys compare by value
$ printf '_ts,_event,k\n1,up,2\n2,up,-70000\n3,down,2.0\n4,up,2.5\n5,down,-70000\n6,down,2.5\n7,up,18446744073709551615\n8,down,-1\n' |
$   tk-read | tk-join -q --pair up,down --on k | cells start,_ts | xargs
$ story '1 up k={1 2}' '2 down k={1 3}' '3 down k={1 2}' | tk-read > t.tk
$ for key in k k0; do tk-join --pair up,down --on $key t.tk | cells dur; done
1,3 2,5 4,6
2000
1000

## live pieces and open intervals have the BEGIN's envelope and key
$ story '5 up id=1 @2' '10 e n=0' '20 down tag=1 ret=0' '20 up id=2 @3' '31 e n=0' | tk-read |
$   tk-join --pair up,down --on id=tag --cut 10us --open --pass | cells _event,_ts,dur,_cpu,tag,ret,open | sed 's/10000*\([1-9]\)/\1/'
up,5000,,2,,,
e,10000,,0,,,
pair,10000,5000,2,1,,0
down,20000,,0,1,0,
pair,20000,10000,0,1,0,0
up,20000,,3,,,
pair,30000,10000,3,2,,0
e,31000,,0,,,
pair,31000,1000,3,2,,1

## open pairs end with their trace and at a loss, and are counted
$ story '1 up n=1' '2 other n=0' | tk-read > a.tk; story '2 down n=2' '3 up n=3' lost '5 down n=4' | tk-read -q > b.tk
$ cat a.tk b.tk | tk-join --pair up,down 2> err > out.tk; cells dur < out.tk | wc -l; cat err
$ tk-select -e _lost true out.tk | cells count
0
tk-join: warning: open pairs dropped because events were lost: 1
tk-join: warning: pairs still open at the end of their trace and longer than any that ended, which --open would write: 1
40

## in a real trace with losses, no pair and no as-of match reaches into a gap
$ tar xf "$DATA/ctf-lost.tar.xz"; tk-read -q --relative ctf-lost > t.tk
$ tk-select -q -e _lost true t.tk | cells since,until > gaps
$ crossing() { awk -F, 'NR == FNR { since[NR] = $1; until[NR] = $2; next }
$   { n++; for (i in since) bad += $1 < until[i] && $2 > since[i] } END { print (n > 50), bad }' gaps -; }
$ tk-join -q --pair sched_switch,sched_switch --on _cpu t.tk | cells start,_ts | crossing
$ tk-join -q --asof sched_switch --on _cpu --take then=_ts t.tk | tk-select 'has(then)' | cells then,_ts | crossing
1 0
1 0

## on live input, pieces come out as time passes, even if no record says so
$ mkfifo in; tk-read -e up in | tk-join -q --pair up,down --cut 50ms | tk-select --head 2 | cells _ts,dur > out &
$ exec 3> in; story '10 up n=1' '120000 other n=2' >&3
$ tries=0; until [ -s out ] || [ $((tries += 1)) -gt 600 ]; do sleep 0.1; done; cat out; exec 3>&-; wait
1050000000,49990000
1100000000,50000000

## a pair left open is only counted, unless it is the longest
$ story '1 up n=1' '5 down n=2' '6 up n=3' '9 other n=4' | tk-read | tk-join --pair up,down 2> err | tk-info | grep -c 'pairs_left_open  *1 '; wc -l < err
1
0

## --open ends with the trace, though its last event was left out
$ story '1 up n=1' '2 down n=2' '3 up n=3' '9 other n=4' > t; tk-read -e up,down t | tk-join --pair up,down --open | cells dur,open | xargs
1000,0 6000,1

## the pieces of a stored trace are their pair's in all but time, and go with it
$ story '5 up id=1 @2' '6 up id=2' '25 down id=1 ret=7' '26 other n=0' | tk-read > t.tk
$ tk-join -q --pair up,down --on id --cut 10us --pass t.tk | cells _event,dur,_cpu,id,ret | xargs
up,,2,1, up,,0,2, pair,5000,0,1,7 pair,10000,0,1,7 down,,0,1,7 pair,5000,0,1,7 other,,0,,

## time may step back between keys, but not within one
$ story '20 up k=1' '10 up k=2' '15 down k=2' '25 down k=1' > t; tk-read -q t | tk-join --pair up,down --on k | cells k,dur | xargs
$ story '20 down n=1' '10 up n=2' '30 down n=3' | tk-read -q > t.tk
$ tk-join --pair up,down t.tk 2>&1 > /dev/null; tk-join --asof up --take m=n t.tk 2>&1 > /dev/null | grep -c tk-sort
$ tk-sort _trace,_ts t.tk | tk-join --pair up,down | cells dur
$ tk-read "$DATA/board.dat" | tk-sort _cpu | tk-join --pair softirq_entry,softirq_exit --on _cpu | summary dur
2,5000 1,5000
tk-join: -: up at 1.000010000s comes after a later record that it bears on; put 'tk-sort _trace,_ts' first
1
10000
2253 295249085 16289155

## a record that comes late gets the value of its own time
$ story '10 freq f=1' '20 freq f=2' '15 work n=1' '5 work n=2' | tk-read -q | tk-join --asof freq --take f | tk-select -e work | cells n,f | xargs
1,1 2,

## traces that tk-sort has mixed are not joined
$ story '10 up n=1' '30 down n=2' > a; story '15 up n=1' '20 down n=2' > b
$ tk-read a b | tk-sort -q _ts | tk-join --pair up,down 2>&1 > /dev/null | cut -d';' -f1
tk-join: tk-sort has mixed the records of several traces

## a gap that is told after a result in it is an error, unless the key is the CPU
$ python3 -c 'import sys, struct, stream_spec as s
$ fields = [(b"_ts", 1, 1), (b"_cpu", 1, 0), (b"k", 1, 0)]
$ types = s.declare(0, b"up", fields) + s.declare(1, b"down", fields) + s.declare(2, b"_lost", fields[:2] + [(b"since", 1, 1)], flags=1)
$ rows = b"".join(struct.pack("<HBBB", *row) for row in [(0, 10, 1, 1), (1, 20, 1, 1), (2, 30, 0, 15)])
$ sys.stdout.buffer.write(s.header() + s.begin() + types + s.frame(s.ROWS, rows) + s.frame(s.TRACE_END) + s.end())' > t.tk
$ for how in '--pair up,down --on k' '--asof up --take then=_ts' '--pair up,down --on _cpu'; do tk-join $how t.tk 2> err > /dev/null; echo $? $(cut -d, -f1 err); done
1 tk-join: events were lost from 0.000000015s on
1 tk-join: events were lost from 0.000000015s on
0

## a window has the pairs and values of the whole trace, and its lead-in survives a sort
$ window() { tk-read --from 16.1s --to 16.5s "$DATA/board.dat"; }
$ shown() { tk-print --json | grep -o '"\(_ts\|start\|then\)":[0-9]*'; }
$ for how in '--pair sched_switch,sched_switch --on _cpu' '--pair softirq_entry,softirq_exit --on _cpu' \
$     '--asof cpu_idle --on cpu_id=_cpu --take then=state'; do
$   tk-read "$DATA/board.dat" | tk-join $how | tk-select '_ts >= 16.1s && _ts < 16.5s' | shown > whole
$   window | tk-sort _trace,_ts | tk-join $how 2> err | shown | cmp - whole && echo same $(wc -l < err)
$ done
same 0
same 0
same 0

## what a lead-in cannot tell is left out, with a warning
$ story '1 waking 7' '2 waking 8' '3 switch 0 R 8' '4 up n=1' '12 down n=2' '13 switch 8 S 7' > t
$ join() { tk-read --from 1.00001s t | tk-join "$@" 2> err; sed 's/.*warning: //; s/;.*//' err >&2; }
$ join --pair sched_waking,sched_switch --on pid=next_pid 2>&1 > out; cells dur < out
$ join --pair up,down 2>&1 > out | grep window
$ join --asof sched_waking --on _cpu --take woken=pid 2>&1 > out | grep window; cells woken < out | grep -c 7
12000
ends whose beginning may lie before the window
records whose match may lie before the window
0

## a pair on a clock of ticks is as long in ticks
$ printf 't-1 [000] %s\n' '1000: up: n=1' '1500: down: n=2' > t; tk-read -q t | tk-join --pair up,down | tk-info | grep -o 'start:tick dur:ticks'
start:tick dur:ticks

## --asof does not guess which value an interval had
$ printf '_ts,_event,f,start,dur,self\n10,freq,1,,,\n15,freq,1,,,\n20,freq,2,,,\n20,run,,10,10,4\n' > a.csv
$ { cat a.csv; printf '25,note,,,,\n30,run,,15,15,15\n30,run,,5,25,7\n'; } > b.csv
$ join() { tk-read $1 | tk-join --asof freq --take khz=f $2 | tk-select '_event != "freq"' | cells _ts,dur,self,khz | xargs; }
$ join a.csv; join b.csv 2>&1 | grep -o 'tk-join: the value.*split' | uniq; for at in start end split; do join b.csv --at=$at; done
20,10,4,1
tk-join: the value to take changed during the run that ends at 0.000000030s; say which it gets, with --at start, --at end or --at split
20,10,4,1 25,,,2 30,15,15,1 30,25,7,
20,10,4,2 25,,,2 30,15,15,2 30,25,7,2
10,5,, 20,10,4,1 20,5,5,1 20,10,,1 25,,,2 30,10,10,2 30,10,,2

## a value from too far back is an error, and no guess
$ long() { { echo _ts,_event,f,start,dur; seq 700000 | sed 's/.*/&,freq,&,,/'; echo "700001,run,,$1,$((700001 - $1))"; } | tk-read; }
$ long 500000 | tk-join --asof freq --take khz=f --at start | tk-select -e run | cells khz
$ long 5 | tk-join --asof freq --take khz=f --at start 2>&1 > /dev/null | cut -d';' -f1
500000
tk-join: the value for the run at 0.000000005s has changed too often since to be remembered

## a key that one side lacks is an error
$ story '1 wakeup 7' '2 switch 0 R 7' | tk-read > t.tk
$ tk-join --pair sched_wakeup,sched_switch --on pid t.tk 2>&1 > /dev/null; echo $?
$ tk-join --asof sched_wakeup --take next_pid t.tk 2> /dev/null > /dev/null; echo $?
tk-join: sched_switch: no record has the field 'pid'; did you mean _pid, prev_pid or next_pid?
1
1

## no pairs is an empty result, with its fields declared
$ story '1 down b=1' '2 up a=1' | tk-read > t.tk
$ tk-join -q --pair up,down t.tk | tk-print --csv -f dur,b,begin_a
$ tk-join --pair upp,dawn t.tk 2> err | tk-print --csv -f dur; grep -c 'did you mean' err
dur,b,begin_a
dur
2

## a pair names its task's process
$ printf '%s [000] ..... 1.00000%s\n' 'app-10 (10)' '1: e: n=1' 'worker-11 (10)' '2: up: n=1' 'worker-11 (10)' '3: down: n=1' |
$   tk-read | tk-join --pair up,down --on _pid | cells _comm,_tgid,process
worker,10,app

## the limits on open pairs and on cuts
$ yes 't-1 [000] 1.000001: up: a=1' | tk-read | tk-join -q --pair up,down 2>&1 > /dev/null | cut -d';' -f1
$ story '1 up a=1' '900000 down a=1' | tk-read | tk-join --pair up,down --cut 1ns 2>&1 > /dev/null | cut -d';' -f1
tk-join: the open pairs are past the limit of 2097152
tk-join: --cut would make more than the limit of 10000000 pieces of an interval between two events

## --asof passes every record, and keeps units
$ story '1 work n=1' '2 freq state=800 cpu_id=0' '3 work n=2' '4 work n=3 @1' '5 freq state=900 cpu_id=0' '6 work n=4' | tk-read |
$   tk-join --asof freq --on cpu_id=_cpu --take khz=state,since=_ts | cells _event,n,khz,since --seconds
work,1,,
freq,,,
work,2,800,1.000002000
work,3,,
freq,,,
work,4,900,1.000005000

## --asof forgets at a loss and at the end of a trace
$ story '1 freq state=800' '2 work n=1' lost '3 work n=2' '4 freq state=900' | tk-read -q > a.tk; story '5 work n=3' | tk-read > b.tk
$ cat a.tk b.tk | tk-join --asof freq --take state 2> err | tk-select -e work | cells n,state | xargs; cat err
1,800 2, 3,
tk-join: warning: records to join with that were forgotten because events were lost: 1

## a clash of names is an error that shows the cure
$ story '1 freq state=800' '2 idle state=1' | tk-read | tk-join --asof freq --take state 2>&1 > /dev/null; echo $?
tk-join: event idle has a field 'state' already; give the new one another name, as in --take other_state=state
1

## --lookup takes every other field of the last record with the key
$ printf 'id,team,budget\n7,video,1\n8,net,2\n7,audio,3\n' | tk-read > teams.tk
$ printf 'pid,x\n7,1\n9,2\n' | tk-read > t.tk
$ tk-join --lookup teams.tk --on id=pid t.tk | tk-print --csv
$ tk-join --lookup - --on id=pid --take who=team t.tk < teams.tk | cells pid,who
pid,x,team,budget
7,1,audio,3
9,2,,
7,audio
9,

## a lookup that cannot work is not silent
$ printf 'pid,team\n7,audio\n' | tk-read > teams.tk; head -c 60 teams.tk > cut.tk; printf 'pid,x\nseven,1\n' | tk-read > t.tk
$ try() { tk-join "$@" t.tk 2> err > /dev/null; echo "$? $(cut -d';' -f1 err)"; }
$ try --lookup none.tk --on pid; try --lookup cut.tk --on pid; try --lookup teams.tk --on pdi=pid
$ try --lookup teams.tk --on pid --take taem; try --lookup teams.tk --on pid,team=x; try --lookup teams.tk --on pid
1 tk-join: none.tk: No such file or directory
1 tk-join: cut.tk: the stream is cut short at offset 60: whatever wrote it did not finish
1 tk-join: teams.tk: no record has the field 'pdi'
1 tk-join: teams.tk: no record has the field 'taem'
1 tk-join: teams.tk: its records have no fields but the key
0 tk-join: warning: no record found a match

## wrong usage
$ for options in '' '--pair a' '--pair a,b --asof c' '--pair a,b --take c' '--pair a,b --on =c' '--pair a,b --on c=d=e' \
$     '--pair a,b --as _lost' '--pair a,b --cut 0' '--asof a' '--asof a --take b --open' '--asof a --take b,b=c' \
$     '--lookup a' '--lookup - --on a' '--pair a,b --at end' "--pair a,b --on $(seq -s, 17)"; do
$   tk-join $options > out 2> /dev/null; echo $?
$ done | uniq -c | xargs
15 2

## --open does not take ends that were cut off by time for ones that never came
$ story '0 down k=1' '10 up k=1' '20 down k=2' '90 work n=1' | tk-read > t.tk
$ open() { tk-join --pair down,up --on k --open 2> err | cells dur | xargs; grep -c -- --from err; }
$ tk-select '_ts < 1.000005s' t.tk | open; tk-sort --head 1 _ts t.tk | open
$ tk-select 'k == 2' t.tk | open; tk-select --to 1.000005s true t.tk | open
tk-print failed
1
tk-print failed
1
70000
0
5000
0
