tk-writepf, seen through tk-read. formats/test_perfetto_write.py looks at its bytes.

## waits survive the round trip, plain and deflated
$ tk-read $DATA/board.dat > in.tk
$ for option in '' --compress; do tk-writepf $option in.tk | tk-read | tk-latency | summary latency; done
1895 2221026054 34957772
1895 2221026054 34957772

## LTTng's events become the kernel's
$ tar xf $DATA/ctf-kernel.tar.xz; tk-read ctf-kernel | tk-writepf | tk-read > back.tk
$ tk-latency back.tk | summary latency
$ tk-select -e sched_switch 'next_pid == 0' back.tk | cells next_prio | sort -u
2178 3182486953 42599403
120

## a stored stream always gives the same bytes
$ tk-read $DATA/board.dat > in.tk; tk-writepf in.tk > a; cat in.tk | tk-writepf | cmp - a && echo same
same

## a waking is added where there are only wakeups
$ story '10 wakeup 7' '20 waking 8' '21 wakeup 8' | tk-read | tk-writepf | tk-read | cells _event,pid
sched_waking,7
sched_wakeup,7
sched_waking,8
sched_wakeup,8

## a gap in the switches is reported, and its stand-ins are not read back
$ story '10 switch 1 S 2' '20 switch 3 D 4' | tk-read | tk-writepf -o out 2> errors
$ grep -c 'switches are missing' errors; tk-read out | cells prev_pid,prev_state,next_pid
1
1,S,2
3,D,4

## the letters of old kernels become the nearest of today's
$ story '10 switch 1 D|K 2' '20 switch 2 x 3' | tk-read | tk-writepf 2> errors | tk-read | cells prev_state
$ grep -c 'nearest' errors
D
X
1

## markers are slices, async slices, counters and instants
$ printf 'a-5 [000] 1.0000%s\n' '10: tracing_mark_write: B|4|outer' '20: tracing_mark_write: S|4|load|1' \
$   '25: tracing_mark_write: S|4|load|2' '30: tracing_mark_write: C|4|heap|77' '40: tracing_mark_write: E' \
$   '50: tracing_mark_write: F|4|load|1' '70: tracing_mark_write: F|4|load|2' \
$   '80: tracing_mark_write: hello there' | tk-read | tk-writepf | tk-read > back.tk
$ tk-spans back.tk | cells name,_tgid,dur
$ tk-select 'ph in ("C", "I")' back.tk | cells name,value
outer,4,30000
load,4,30000
load,4,45000
heap,77
hello there,

## function_graph nests, and a call with no return ends with its caller
$ printf '%s\n' _ts,_event,_pid,func,depth 5,funcgraph_exit,1,before,0 10,funcgraph_entry,1,outer,0 \
$   20,funcgraph_entry,1,inner,1 30,funcgraph_exit,1,inner,1 40,funcgraph_entry,1,unended,1 \
$   90,funcgraph_exit,1,outer,0 | tk-read | tk-writepf | tk-read | tk-spans | cells name,depth,dur
inner,1,10
unended,1,50
outer,0,80

## any other event is an instant with its fields
$ echo 'a-5 [002] 1.000010: probe: big=0xffffffffffffffff list={1 2} word=x' | tk-read | tk-writepf | tk-read |
$   cells _ts,_cpu,_pid,_comm,ph,name,big,list1,word
1000010000,2,5,a,I,probe,18446744073709551615,2,x

## counters, and a track for each key
$ printf '%s\n' _ts,_event,zone,temp 1,heat,a,30 2,heat,b,40.5 | tk-read > in.tk
$ tk-writepf --counter heat.temp --counter-by zone in.tk | tk-read | tk-select 'ph == "C"' | cells _ts,name,value
$ tk-writepf --counter heat.tmp -o out in.tk 2>&1 | grep -c temp; ls
1,heat.temp zone=a,30
2,heat.temp zone=b,40.5
1
in.tk

## times before zero are counted, and an interval is cut there
$ printf '%s\n' _ts,start,dur -5,, 10,-10,20 | tk-read | tk-writepf 2> errors | tk-read | cells _ts,ph
$ grep -c warning errors
0,B
10,E
2

## a stream with no times is an error, and an empty one is an empty trace
$ printf 'a,b\n1,2\n' | tk-read | tk-writepf -o out 2> errors; echo $? "$(grep -c 'nothing to draw' errors)"
$ story '10 waking 7' | tk-read | tk-select false | tk-writepf | tk-read > back.tk; echo $?
1 1
0

## several traces stay apart
$ story '10 waking 7' > a.txt; story '20 switch 1 S 7' '30 waking 1' '35 switch 7 S 1' > b.txt
$ tk-read a.txt b.txt | tk-writepf | tk-read | tk-latency | cells pid,latency
1,5000

## more threads than are remembered, each with a name of its own
$ awk 'BEGIN { print "_ts,_pid,_event"; for (i = 1; i < 40000; i++) print i "," i ",e"; print i ",1,last" }' > in.csv
$ tk-read in.csv | tk-writepf | tk-read --strict | summary _pid
40000 799980001 39999

## metadata
$ need protoc
$ story '10 waking 7' | tk-read | tk-writepf --meta story_tags=a,b --meta story_tags=c --meta had_failures=true \
$   --meta story_run_index=3 --meta label=x=y | protoc --decode_raw | sed -n '/48 {/,/}/p' | xargs
48 { 5: x=y 7: a 7: b 7: c 8: 3 9: 1 }

## wrong usage
$ for each in '--meta nope=1' '--meta label' '--meta story_run_index=x' '--meta had_failures=2' '--counter x'; do
$   tk-writepf $each < /dev/null; echo $?; done | xargs
2 2 2 2 2

## it refuses a terminal
$ need script
$ script -qec 'tk-writepf /dev/null' /dev/null | grep -c 'give -o FILE'
1

## a long array of small numbers reads back
$ echo "a-1 [000] 1.000002: e: v={$(yes 1 | head -100000 | tr '\n' ' ')7}" | tk-read | tk-writepf -o a.pftrace
$ tk-read a.pftrace | tk-select -s 'n=len(v)' -s 'last=v[100000]' 'has(v)' | cells n,last
100001,7
