What tk-read does whatever the format: windows, relative time, several traces and stored streams.

## a window holds its start and not its end, in every format
$ story '10 waking 1' '20 waking 2' '30 waking 3' > t.txt; tk-read t.txt > t.tk; tk-print --csv t.tk > t.csv
$ for t in t.txt t.tk t.csv; do
$   tk-read --from 1.00002s --to 1000030000 $t | cells _ts,pid; tk-read --relative --from 1ns --to 21us -e 'sched_*' $t | cells _ts | xargs
$ done | sort | uniq -c | xargs
$ tk-read --from 2s --to 1s t.txt > out; echo $?
3 10000 20000 3 1000020000,2
2

## --relative counts from the first event of any kind, in each trace
$ story '10 other n=1' '25 waking 1' > a; story '500 other n=1' '501 waking 2' > b; tk-read a b > ab.tk
$ for t in 'a b' ab.tk; do tk-read --relative -e sched_waking $t | cells _trace,_ts | xargs; done
a,15000 b,1000
a,15000 b,1000

## --relative moves every point in time of a stored stream, and no length
$ story '10 waking 7' '25 switch 0 R 7' | tk-read | tk-latency --pass | tk-read --relative -e latency | cells _ts,start,latency
15000,0,15000

## a stored stream comes through unchanged, with its counters and traces
$ { story '1 waking 7' lost '5 waking 8' '2 waking 9'; echo stray; } > a; story '3 waking 1' > b
$ tk-read -q a b > t.tk; tk-info -q t.tk > wanted; tk-read -q t.tk | tk-info | sed 's/in t.tk/in a/' | diff wanted - && echo same
$ awk '/^(lost|skipped|time)_/ { print $1, $2 }' wanted | sort
same
lost_events 40
lost_gaps 1
skipped_lines 1
time_steps_back 1

## losses outside the window are not reported, and those that were made records stay records
$ story '1 waking 7' lost '5 waking 8' '9 waking 9' | tk-read -q > t.tk
$ tk-read --from 1.000006s t.tk 2>&1 > /dev/null | wc -l; tk-read --from 1.000003s t.tk 2>&1 > /dev/null | grep -c 'lost 40'
$ tk-read -e _lost t.tk | tk-read | cells _event,count
$ tk-read --merge -e _lost t.tk t.tk 2> err | cells count | xargs; grep -c 'lost 80 events in 2 gaps' err
0
1
_lost,40
40 40
1

## a damaged stored stream fails
$ story '1 waking 7' | tk-read > t.tk; head -c -3 t.tk | tk-read 2> err | tk-print > /dev/null; echo $?; grep -c 'cut short' err
1
1

## --merge interleaves any formats as one trace, and equal times keep the order of the names
$ story '10 waking 7' '30 waking 8' > a; story '20 switch 0 R 7' '30 waking 9' > b; tk-read b > b.tk
$ printf '_ts,_event\n1000015000,note\n' > c
$ tk-read --merge b.tk a c | cells _event,_trace,pid | xargs
$ tk-read --merge b.tk a | tk-latency | cells latency; tk-read b.tk a | tk-latency | cells latency | wc -l
$ tk-read --merge --relative --from 6us --to 11us -e sched_switch c b.tk a | cells _ts
sched_waking,a,7 note,c, sched_switch,b, sched_waking,b,9 sched_waking,a,8
10000
0
10000

## --merge agrees with a sort, over many steps
$ for t in 3 7; do { echo _ts,_event,name; seq 1 $t 90000 | sed "s/.*/&,e,s&/"; } > $t.csv; done
$ tk-read --merge "$DATA/board.dat" 3.csv 7.csv | cells _ts,_event,_trace,_comm,name > merged
$ tk-read "$DATA/board.dat" 3.csv 7.csv | tk-sort _ts | cells _ts,_event,_trace,_comm,name | cmp - merged && wc -l < merged
60688

## --merge refuses a file of several traces, and fails with any of its traces
$ story '1 waking 7' > a; tk-read a a > aa.tk
$ tk-read --merge a aa.tk 2>&1 > /dev/null | grep -o 'aa.tk: holds several traces'; tk-read --merge a none > /dev/null; echo $?
aa.tk: holds several traces
1

## --file-list adds to the operands, however it was saved
$ story '1 waking 1' > a; story '1 waking 2' > 'b c'; story '1 waking 3' > d
$ printf '\357\273\277b c\r\n\r\n  \nd' > list; tk-read --file-list list a | cells pid | xargs
$ echo d | tk-read --file-list - | cells pid
$ : > list; tk-read --file-list list 2>&1 > /dev/null; tk-read --file-list "$DATA/board.dat" 2>&1 > /dev/null | grep -o 'not a list'
1 2 3
3
tk-read: list: the list names no traces
not a list

## a trace that fails does not stop the others, but fails the pipeline
$ story '1 waking 1' > a; : > empty; tk-read none a empty a 2> err | tk-print --json 2> /dev/null | wc -l; cat err
$ tk-read none a -o out.tk; echo $?; ls out.tk 2> /dev/null
2
tk-read: none: No such file or directory
tk-read: empty: the input is empty
1

## records with no time are in no window, which is said
$ printf 'a,b\n1,2\n' | tk-read --from 0 2>&1 > /dev/null | grep -o 'have no time: 1'
have no time: 1

## an event that no trace has is a warning, and an unknown format wrong usage
$ story '1 waking 1' > a; tk-read -e sched_wakign a 2>&1 > /dev/null | grep -c sched_waking; tk-read --format nope a > out; echo $?
1
2

## an empty window is no error later on, and one that misses the trace says where the trace is
$ story '0 switch 0 R 7' '5 waking 8' '6 tracing_mark_write B|1|x' '7 tracing_mark_write own: k=1' > t.txt
$ tk-read --to 1s t.txt 2> err | tk-stats -g next_pid,ph,k count | tk-print --csv; cat err
$ for window in '--from 100s' '--to 1s'; do
$   tk-read -q $window "$DATA/board.dat" | tk-stats -g next_pid,vec count | tk-print --csv
$ done
$ tk-read -q --to 1s "$DATA/ctf-ust" | tk-select 'callback == 1' | tk-stats count | cells count
$ tk-read --from 1.000001s --to 1.000002s t.txt 2>&1 > /dev/null | wc -c
next_pid,ph,k,count
tk-read: warning: the window misses t.txt, whose first event is at 1.000000000s; give times with a unit, or count from its start with tk-read --relative
next_pid,vec,count
next_pid,vec,count
0
0

## a long read shows its progress on a terminal, and nowhere else
$ need script
$ yes "$(story '1 switch 5 S 7')" | head -n 150000 > long.txt
$ slowly='tk-read long.txt | { sleep 1.5; cat > /dev/null; }'
$ sh -c "$slowly" 2> err &
$ script -qec "$slowly" /dev/null | grep -c 'tk-read: long.txt [0-9]*%'; wait; wc -c < err
1
0

## a failure that is known before --head ends the stream fails the pipeline
$ story '1 e a=1' '2 e a=2' > t
$ for traces in 'nothing t' 't nothing'; do tk-read $traces | tk-select --head 1 > out; echo $?; done | xargs
$ { tk-read t; tk-read --bogus; tk-read t; } | tk-print > out; echo $?
1 1
1

## no -o replaces an input with something of another kind
$ story '1 e a=1' > t; cp t kept; tk-read t -o t.tk; cp t.tk kept.tk; printf 'a\n1\n2\n' > t.csv
$ { tk-read t -o t; echo $?; tk-read t | tk-select -o t; echo $?; tk-print t.tk -o t.tk; echo $?; tk-info -o t.tk < t.tk; echo $?; } | xargs
$ cmp t kept && cmp t.tk kept.tk && tk-select 'a == 2' t.tk -o t.tk && cells a < t.tk | wc -l
$ tk-read t.csv | tk-select 'a == 2' | tk-print --csv -f a -o t.csv; xargs < t.csv
2 2 2 2
0
a 2

## --merge refuses two machines, but takes files that follow or complete each other
$ story '0 waking 7' '100 switch 0 R 7' > a; story '40 waking 7' '41 switch 0 R 7' > b; story '200 switch 7 S 0' > c
$ story '50 work n=1' '150 work n=2' > d
$ for traces in 'a b' 'a a' 'a c' 'a c d'; do tk-read --merge $traces > out; echo $?; done | xargs
1 1 0 0

## a merge has left out only the events that none of its traces has
$ story '0 switch 0 R 5' '1 waking 7' '2 work n=1' '9 switch 5 R 7' > t.txt
$ tk-read -e sched_switch t.txt > a.tk; tk-read -e sched_waking t.txt > b.tk
$ tk-read --merge a.tk b.tk > m.tk; tk-latency m.tk | cells latency; tk-info m.tk | grep '^left out'
$ for name in a b; do tk-read --from 1.000005s $name.tk -o $name.tk; done
$ tk-read --merge a.tk b.tk 2>&1 > out | grep -c 'both windows'
8000
left out:  work
1

## gaps that -e made records become markers again where another -e would drop them
$ story '0 switch 0 R 5' '1 waking 7' lost '50 switch 5 R 7' | tk-read -q -e 'sched_*,_lost' > t.tk
$ tk-read -e 'sched_*' t.tk | tk-latency | tk-stats count | cells count
0

## --relative moves the fields that are times, and no integer of the kernel's
$ echo 'a-5 [000] 5.000001: irq_noise: local_timer:236 start 5.000000007 duration 900 ns' > t
$ tk-read --relative t | cells _ts,start; tk-read t | tk-info | grep -o 'start:[a-z]*'
$ waits 3 | tk-read | tk-latency > w.tk; tk-read --relative w.tk | cells start; tk-info w.tk | grep -o 'start:[a-z]*'
0,5000000007
start:int
10000
start:time
