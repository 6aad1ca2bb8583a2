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

## a waking is added for the viewer where there are only wakeups, and is not read back
$ need protoc
$ story '10 wakeup 7' '20 waking 8' '21 wakeup 8' | tk-read | tk-writepf -o out
$ protoc --decode_raw < out | grep -c '^      20 {'; tk-read out | cells _event,pid
2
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
$ wc -l < errors
D
X
0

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

## an interval is cut at time 0, and a record before it is an error
$ printf '%s\n' _ts,start,dur 10,-10,20 | tk-read | tk-writepf 2> errors | tk-read | cells _ts,ph
$ grep -c warning errors
$ printf '%s\n' _ts,x -5,1 | tk-read | tk-writepf -o out 2>&1 | grep -c 'tk-read --relative'
0,B
10,E
1
1

## ticks and switches out of order are errors that name the cure
$ echo 'a-5 [000] 1234567: e: x=1' | tk-read | tk-writepf -o out 2>&1 | grep -c 'clock-rate'
$ story '10 switch 1 S 2' '20 switch 2 S 1' | tk-read | tk-sort -r _ts | tk-writepf -o out 2>&1 | grep -c tk-sort
$ ls
1
1

## an event's own start and dur make no interval
$ echo 'a-5 [000] 1.000010: probe: start=3 dur=4' | tk-read | tk-writepf | tk-read | cells _ts,ph,start,dur_2
1000010000,I,3,4

## any rows with ph, name and _ts are slices
$ printf '%s\n' _ts,_pid,ph,name,dur,size 10,5,B,load,,7 20,5,X,parse,5, 40,5,E,,, | tk-read | tk-writepf |
$   tk-read | tk-spans | cells name,depth,dur
parse,1,5
load,0,30

## a round trip keeps every _comm, and invents no process
$ tar xf $DATA/ctf-kernel.tar.xz; for each in $DATA/board.dat ctf-kernel; do tk-read $each > in.tk
$   cells _ts,_comm < in.tk | sort > a; tk-writepf in.tk | tk-read | cells _ts,_comm | sort | cmp - a; done
$ echo 'a-5 [000] 1.000010: probe: x=1' | tk-read | tk-writepf | tk-read | tk-print --json | grep -c _tgid
0

## the file remembers what was filtered out of it
$ tk-read $DATA/board.dat | tk-select '_cpu == 0' | tk-writepf -o out; tk-read out | tk-latency > /dev/null; echo $?
1

## what tk-spans passes through is drawn once
$ tk-read $DATA/board.dat > in.tk; tk-writepf in.tk > a; tk-spans --pass in.tk | tk-writepf | tk-read | cells _ts,_event > b
$ tk-read a | cells _ts,_event | cmp - b && echo same
same

## slices alone nest by their depth, also where they begin and end together
$ printf 'a-5 [000] 1.0000%s\n' '10: tracing_mark_write: B|5|a' '10: tracing_mark_write: B|5|b' \
$   '10: tracing_mark_write: B|5|c' '20: tracing_mark_write: E' '30: tracing_mark_write: E' '30: tracing_mark_write: E' \
$   '30: tracing_mark_write: B|5|d' '40: tracing_mark_write: E' | tk-read | tk-spans | tk-writepf | tk-read | tk-spans |
$   cells name,depth,dur
c,2,10000
b,1,20000
a,0,20000
d,0,10000

## a cut keeps what reaches into it, and gives no other intervals when it is read back
$ printf '%s\n' 'a-5 [000] 1.000010: cpu_frequency: state=400 cpu_id=0' 'a-5 [000] 1.000011: tracing_mark_write: C|5|n|1' \
$   'a-5 [000] 1.000012: tracing_mark_write: B|5|outer' 'a-5 [000] 1.000013: tracing_mark_write: B|5|gone' \
$   'a-5 [000] 1.000016: tracing_mark_write: E' 'a-5 [000] 1.000030: tracing_mark_write: B|5|inner' \
$   'a-5 [000] 1.000031: tracing_mark_write: E' 'a-5 [000] 1.000032: tracing_mark_write: E' > in.txt
$ tk-read --from 1.00002s in.txt | tk-writepf | tk-read > back.tk; tk-spans back.tk | cells name,depth,dur,self
$ tk-select 'state == 400 || value == 1' back.tk | cells _ts
$ show() { tk-spans | cells _event,start,dur,pid | sort; }
$ tk-read $DATA/board.dat | show > whole
$ tk-read --from 15.25s --to 15.3s $DATA/board.dat | tk-writepf 2>&1 > cut; tk-read cut | show | comm -23 - whole
$ tk-read cut | tk-latency | summary latency | cut -d' ' -f3
inner,1,1000,1000
outer,0,20000,16000
1000010000
1000011000
34957772

## windows of one trace share a machine, and are read back as they were
$ need protoc
$ for each in 15.25s,15.26s 15.2601s,15.27s 16s,16.1s; do tk-read --from ${each%,*} --to ${each#*,} $DATA/board.dat; done > in.tk
$ tk-writepf in.tk 2>&1 > out; protoc --decode_raw < out | grep -c '^  98:'
$ for each in in.tk 'out'; do tk-read $each | tk-spans -q | tk-select -e sched_slice,slice,irq_slice |
$   cells _event,start,dur,pid | sort | cksum; done | uniq | wc -l
0
1

## interrupt vectors and NMIs come back under their names
$ printf 'a-5 [000] 1.0000%s\n' '10: local_timer_entry: vector=236' '12: local_timer_exit: vector=236' \
$   '20: reschedule_entry: vector=253' '23: reschedule_exit: vector=253' '30: ipi_entry: reason=wake' \
$   '34: ipi_exit: reason=wake' '45: nmi_handler: handler=perf delta_ns=5000 handled=1' | tk-read | tk-writepf | tk-read > back.tk
$ cells _event < back.tk | xargs; tk-spans back.tk | cells kind,dur | xargs
local_timer_entry local_timer_exit reschedule_entry reschedule_exit ipi_entry ipi_exit nmi_handler
hardirq,2000 hardirq,3000 hardirq,4000 hardirq,5000

## causes lie under the task that they explain, named in words
$ printf '%s\n' _ts,_event,start,dur,pid,comm,depth,state,cause,by,of_pid,of_comm,of_name \
$   10,cause,0,10,5,a,0,runnable,task,hog,5,a,cycle 20,cause,10,10,6,b,1,running,softirq,RCU,5,a,cycle \
$   30,cause,20,10,5,a,0,running,self,,5,a,cycle | tk-read | tk-writepf | tk-read | tk-select 'ph == "B"' | cells _pid,track_name,name
5,why cycle,behind hog
5,why cycle,b: interrupted by softirq RCU
5,why cycle,running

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

## metadata is read back, and --meta changes it
$ story '10 waking 7' | tk-read | tk-writepf --meta story_tags=a,b --meta label=x --meta story_run_index=3 | tk-read |
$   tk-writepf --meta label=y | tk-read -e benchmark_metadata | cells label,story_run_index,story_tags1
y,3,b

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
