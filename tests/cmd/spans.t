tk-spans.

## time on the CPU in a real recording, as Perfetto's trace processor finds it
$ tk-read $DATA/board.dat | tk-spans | tk-select -e sched_slice 'pid != 0' | summary dur
2629 7184065157 159716664

## turns on a CPU and thread states
$ story '0 switch 0 R 7' '10 switch 7 D 0' '30 waking 7' '35 switch 0 R 7' '45 switch 7 R+ 8' '47 switch 8 X 7' |
$   tk-read | tk-spans | cells _event,pid,dur,state,end_state
sched_slice,7,10000,,D
thread_state,7,10000,Running,
thread_state,7,20000,D,
sched_slice,0,25000,,R
thread_state,7,5000,R,
sched_slice,7,10000,,R+
thread_state,7,10000,Running,
sched_slice,8,2000,,X
thread_state,8,2000,Running,
thread_state,7,2000,R+,

## a blocked reason reaches its state, from after the wake or from before the sleep, and the order holds
$ story '0 switch 0 R 7' '10 switch 7 D 8' '12 sched_blocked_reason pid=8 iowait=0 caller=msleep+0x18/0x24' '12 switch 8 D 0' \
$   '30 waking 7' '31 waking 8' '32 work n=1' '33 sched_blocked_reason pid=7 iowait=1 caller=io_schedule+0x1/0x2' '40 switch 0 R 7' |
$   tk-read | tk-spans --pass | tk-select '_ts >= 1.00003s' | cells _event,pid,state,io_wait,blocked_function
sched_waking,7,,,
thread_state,7,D,1,io_schedule
sched_waking,8,,,
thread_state,8,D,0,msleep
work,,,,
sched_blocked_reason,7,,1,
sched_switch,,,,
sched_slice,0,,,
thread_state,7,R,,

## nested and asynchronous markers
$ mark() { for step; do story "${step%% *} tracing_mark_write ${step#* }"; done; }
$ mark '5 E' '10 B|99|outer' '15 S|99|load|1' '16 S|99|load|2' '20 B|99|inner' '30 F|99|load|1' '50 E' '60 F|99|load|2' '90 E|99' |
$   tk-read | tk-spans | cells name,kind,depth,dur,self,pid,_tgid
load,async,0,15000,15000,99,99
inner,marker,1,30000,30000,99,99
load,async,0,44000,44000,99,99
outer,marker,0,80000,50000,99,99

## self time by thread state
$ story '0 switch 0 R 99' '10 tracing_mark_write B|99|frame' '20 tracing_mark_write B|99|read' '25 switch 99 D 0' '55 waking 99' \
$   '60 switch 0 R 99' '62 tracing_mark_write E' '70 switch 99 R+ 5' '78 switch 5 S 99' '80 tracing_mark_write E' |
$   tk-read | tk-spans --by-state | tk-select -e slice | cells name,state,self,dur
frame,Running,10000,10000
read,Running,5000,5000
read,D,30000,30000
read,R,5000,5000
read,Running,2000,2000
frame,Running,8000,8000
frame,R+,8000,8000
frame,Running,2000,2000

## the pieces of real slices add up to their self time
$ tk-read $DATA/board.dat > b.tk
$ for option in -q --by-state; do tk-spans $option b.tk | tk-select -e slice | summary self | cut -d' ' -f2; done | uniq | wc -l
1

## --by-state needs the scheduler
$ story '1 tracing_mark_write B|99|a' '2 tracing_mark_write E' | tk-read | tk-spans --by-state 2>&1 > /dev/null; echo $?
tk-spans: --by-state needs sched_switch and sched_waking events, and the input has no sched_switch
1

## function calls, with and without times
$ cat > calls.csv <<'END'
$ _ts,_event,_pid,func,depth,dur
$ 100,funcgraph_entry,5,open,0,
$ 110,funcgraph_entry,5,lost,1,
$ 120,funcgraph_entry,5,getname,1,
$ 150,funcgraph_exit,5,getname,1,28
$ 200,funcgraph_exit,5,open,0,99
$ END
$ tk-read calls.csv | tk-spans | cells name,depth,start,dur,self
$ cut -d, -f2- calls.csv | tk-read | tk-spans | cells name,depth,dur,self
getname,1,122,28,28
open,0,101,99,71
getname,1,28,28
open,0,99,71

## track events nest by thread or by track, and a complete one ends by itself
$ cat > events.csv <<'END'
$ _ts,_event,_pid,track,ph,name,duration
$ 10,track_event,5,1,X,whole,50
$ 20,track_event,5,1,B,part,
$ 22,track_event,,2,B,elsewhere,
$ 30,track_event,5,1,E,,
$ 40,track_event,5,1,X,tail,20
$ 70,track_event,,2,E,,
$ END
$ tk-read events.csv | tk-spans | cells _ts,name,depth,dur,self,pid
30,part,1,10,10,5
60,tail,1,20,20,5
60,whole,0,50,20,5
70,elsewhere,0,48,48,

## a thread that was woken as it left the CPU was never blocked
$ story '0 switch 0 R 7' '9 waking 7' '10 switch 7 D 0' '11 sched_blocked_reason pid=7 iowait=1 caller=msleep' '20 switch 0 R 7' |
$   tk-read | tk-spans -q | tk-select -e thread_state | cells state,dur,io_wait,blocked_function
Running,10000,,
R,10000,,

## interrupts nest, and one whose exit is missing is dropped
$ story '0 softirq_entry vec=9' '5 softirq_entry vec=1' '10 irq_handler_entry irq=3 name=eth0' '14 irq_handler_exit irq=3 ret=handled' \
$   '20 softirq_exit vec=1' | tk-read | tk-spans 2> err | cells kind,name,number,dur,self; cat err
hardirq,eth0,3,4000,4000
softirq,TIMER,1,15000,11000
tk-spans: warning: intervals dropped because the event that ends them is missing: 1

## nothing spans lost events or missing switches
$ story '0 switch 0 R 7' lost '10 switch 7 S 8' '20 switch 9 S 8 @1' '30 switch 6 S 0' | tk-read -q | tk-spans 2> err | cells _event | wc -l
$ cut -d: -f3 err
0
 intervals dropped because the event that ends them is missing
 intervals dropped because events were lost during them
 intervals left out that never end, but are the longest of their kind; --open writes them

## open intervals, cut
$ story '5 switch 0 R 7' '20 switch 7 S 8' '34 work n=1' > t; tk-read t | tk-spans --open --cut 10us 2>&1 |
$   tk-select -e sched_slice | cells pid,dur,end_state,open
7,5000,S,0
7,10000,S,0
8,10000,,1
8,4000,,1

## a cut that is far too fine is refused
$ story '5 switch 0 R 7' '20000000 work n=1' | tk-read | tk-spans --cut 1ns 2>&1 > /dev/null | grep -c 'limit of 10000000 pieces'
1

## no piece survives of an interval that is dropped, unless the input is live
$ story '0 switch 0 R 99' '1 tracing_mark_write B|99|never' '2 softirq_entry vec=1' '50 softirq_entry vec=1' '51 softirq_exit vec=1' \
$   '90 switch 99 S 0' > t
$ tk-read t | tk-spans -q -e slice,irq_slice --cut 20us | cells _event,dur
$ tk-read - < t | tk-spans -q -e slice,irq_slice --cut 20us | cells _event,dur
$ cat t | tk-read | tk-spans -q -e slice --cut 20us | cells dur | xargs
irq_slice,1000
irq_slice,1000
19000 20000 20000 20000

## every piece has what the end of its interval tells
$ story '0 switch 0 R 7' '10 switch 7 D 0' '50 waking 7' '51 sched_blocked_reason pid=7 iowait=1 caller=io_schedule+0x1/0x2' > t
$ tk-read t | tk-spans -e thread_state --cut 20us | tk-select 'state == "D"' | cells dur,io_wait,blocked_function | xargs
10000,1,io_schedule 20000,1,io_schedule 10000,1,io_schedule

## a filtered stream gives what it determines, and nothing else
$ tk-read $DATA/board.dat > b.tk; tk-spans b.tk > all.tk
$ same() { tk-select "$1" b.tk | tk-spans -q > some.tk; cells _event < some.tk | sort -u | xargs
$   tk-select -e "$2" true some.tk | cells _ts,dur,name > got; tk-select -e "$2" "$1" all.tk | cells _ts,dur,name | cmp - got; }
$ same '_pid == 163' slice; same '_cpu == 0' sched_slice,irq_slice
$ tk-select '_cpu == 0' b.tk | tk-spans -q | tk-select -e thread_state --fail 'dur > 1s' 2>&1 > out
slice
irq_slice sched_slice
tk-select: --fail cannot be judged, since an earlier stage left out thread_state

## a filter on a name keeps a thread's slices, unless a rename splits the thread
$ mark() { echo "$1-7 [000] .... 1.00000$2: tracing_mark_write: $3"; }
$ slices() { tk-read | tk-select '_comm == "a"' | tk-spans -e slice 2> err | cells name,dur 2> /dev/null; }
$ { mark a 1 'B|7|x'; mark a 3 'E|7'; mark b 4 'B|8|y' | sed s/-7/-8/; } | slices
$ { mark a 1 'B|7|x'; mark b 2 'E|7'; mark b 3 'B|7|y'; mark a 4 'E|7'; } | slices; grep -c 'left out.*slice' err
x,2000
tk-print failed
1

## a real recording gives no warning, but a task that never leaves its CPU does
$ tk-read $DATA/board.dat | tk-spans 2>&1 > out | wc -l
$ story '0 switch 0 R 7' '10 switch 7 S 99' '5000 work n=1' | tk-read | tk-spans 2>&1 > out | grep -c 'never end.*sched_slice'
0
1

## x86's vectors, IPIs and NMIs are interrupts, and a softirq pauses with its task
$ story '0 switch 0 R 99' '1 softirq_entry vec=3' '2 local_timer_entry vector=236' '5 local_timer_exit vector=236' '10 switch 99 R+ 7' \
$   '20 ipi_entry (Rescheduling interrupts)' '22 ipi_exit (Rescheduling interrupts)' '30 nmi_handler handler=perf delta_ns=1000 handled=1' \
$   '50 switch 7 S 99' '60 softirq_exit vec=3' | tk-read | tk-spans -e irq_slice | cells kind,name,dur,self
hardirq,local_timer,3000,3000
hardirq,Rescheduling interrupts,2000,2000
hardirq,nmi,1000,1000
softirq,NET_RX,59000,16000

## activations
$ story '0 wakeup 7' '10 switch 0 R 7' '40 switch 7 S 0' '1000 wakeup 7' '1005 switch 0 R 7' '1020 switch 7 R+ 8' '1070 switch 8 S 7' \
$   '1080 switch 7 S 0' | tk-read | tk-spans -e activation | cells pid,dur,period,latency,run,preempted
$ tk-spans -e activations 2>&1 > out | head -n 1 | grep -c 'none of'
7,40000,,10000,30000,0
7,80000,1000000,5000,25000,50000
1

## binder calls nest, and one that is one-way or never answered is none
$ cat > binder.csv <<'END'
$ _ts,_event,_pid,_comm,debug_id,reply,flags,to_thread
$ 1,binder_transaction,5,app,1,0,0,0
$ 2,binder_transaction,5,app,2,0,1,0
$ 10,binder_transaction,5,app,3,0,0,0
$ 12,binder_transaction_received,6,server,3,,,
$ 14,binder_transaction,6,server,4,0,0,5
$ 16,binder_transaction_received,5,app,4,,,
$ 18,binder_transaction,5,app,5,1,0,6
$ 20,binder_transaction_received,6,server,5,,,
$ 22,binder_transaction,6,server,6,1,0,5
$ 30,binder_transaction_received,5,app,6,,,
$ END
$ tk-read binder.csv | tk-spans -e binder | cells pid,start,dur,server_pid,server_comm
6,14,6,5,app
5,10,20,6,server

## stacks of slices and of sleeps
$ story '1 tracing_mark_write B|99|outer' '2 tracing_mark_write B|99|inner' '3 tracing_mark_write E' '4 tracing_mark_write E' |
$   tk-read | tk-spans --stacks | cells stack
$ { story '0 switch 0 R 99' '1 switch 99 S 0' '2 kernel_stack <stack trace>' | sed 's/kernel_stack: //'
$   printf ' => %s\n' trace_event_raw_event_sched_switch __schedule schedule pipe_read; story '9 waking 99'; } |
$   tk-read | tk-spans --stacks -e thread_state | cells state,stack
{inner outer}
{outer}
Running,
S,{__schedule schedule pipe_read}

## an asynchronous slice that is begun twice counts once, and named tracks have slices
$ mark() { for step; do story "${step%% *} tracing_mark_write ${step#* }"; done; }
$ mark '0 S|99|load|1' '1 S|99|load|1' '3 F|99|load|1' '10 G|99|Moves|open|7' '15 H|99|Moves|7' | tk-read | tk-spans | cells name,depth,dur
load,0,3000
open,0,5000

## the slices of a thread end with it
$ story '0 switch 0 R 99' '1 tracing_mark_write B|99|old' '2 switch 99 X 0' '3 switch 0 R 99' '4 tracing_mark_write B|99|new' \
$   '5 tracing_mark_write E' | tk-read | tk-spans -q -e slice | cells name,depth
new,0

## a slice keeps the arguments of its track events
$ printf '_ts,_event,_pid,ph,name,url,bytes\n1,track_event,5,B,load,a.png,\n9,track_event,5,E,,,12\n' | tk-read | tk-spans | cells name,dur,url,bytes
load,8,a.png,12

## reasons are awaited for as long as they come, however many sleeps there are
$ sleeps() { for i in $(seq 400); do t=$((10 * i))
$   printf '%s\n' "$t switch 7 D 99" "$((t + 1)) waking 7" "$((t + 2)) $1 pid=7 iowait=1 caller=f" "$((t + 3)) switch 99 R 7"; done; }
$ reasons() { sleeps "$1" | tr '\n' '\0' | xargs -0 story | tk-read | tk-spans -e thread_state | tk-select 'state == "D"' | cells state,io_wait | uniq -c | xargs; }
$ reasons sched_blocked_reason; reasons other
400 D,1
400 D,
