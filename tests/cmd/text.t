## task names hold anything, and an instance's name is not part of them
$ printf '%s\n' ' pool [2]-a-9-410   [001] d..2  10.000001: e: a=1' \
$   'org.example.very.long.name-411 [000] ....  10.000002: e: a=1' \
$   'mybuf:      kworker/2:1-55    [002]  10.000003: e: a=1' \
$   '            a: b-56    [002]  10.000004: e: a=1' | tk-read --strict | cells _comm,_pid,_cpu
pool [2]-a-9,410,1
org.example.very.long.name,411,0
kworker/2:1,55,2
a: b,56,2

## the tgid column, and flags of every length
$ printf '%s\n' 'a-21 (   20) [000] dn.2 1.000001: e: a=1' 'a-21 (-------) [001] D.Hb. 1.000002: e: a=1' \
$   'a-21 [000] .NLs311 1.000003: e: a=1' 'a-21 [000] b.Z.. 1.000004: e: a=1' 'a-5 [000]123456.000001: e: a=1' |
$   tk-read --strict | cells _tgid,_context,_irqs_off,_preempt_count
20,task,1,2
,hardirq,1,11
,softirq,0,3
,nmi,0,0
,,,

## times are exact, and a counter stays as it is
$ printf 'a-5 [000] .... %s: e: a=1\n' 7000000123 8.200000 9.5 1700000000.123456789 | tk-read | cells _ts
7000000123
8200000000
9500000000
1700000000123456789

## values are typed by their text, but a task's name is a string
$ echo 'a-5 [000] 1.000001: e: a=0x1f b=-3 c=010 d=k=v w e={1 2}, f=1.5 comm=12 g=9 [ns] [h=x] p=0000000012345678' |
$   tk-read | tk-print --json -f a,b,c,d,e,f,comm,g,h,p
{"a":31,"b":-3,"c":10,"d":"k=v w","e":[1,2],"f":"1.5","comm":"12","g":9,"h":"x","p":"0000000012345678"}

## a value may be a number on one line and a string on the next
$ printf 'a-5 [000] 1.000001: e: v=%s\n' 1 x 70000 0xffffffffffffffff 18446744073709551616 -2 | tk-read |
$   tk-print --json -f v | xargs -d '\n'
{"v":1} {"v":"x"} {"v":70000} {"v":18446744073709551615} {"v":"18446744073709551616"} {"v":-2}

## names that clash are kept apart
$ echo 'a-5 [000] 1.000001: e: a=1 a=2 _ts=3 comm=x pid=1 y pid=7' | tk-read | cells _ts,a,a_2,_ts_2,comm,pid
1000001000,1,2,3,x pid=1 y,7

## payloads that are not k=v
$ line() { echo "a-5 [000] 1.000001: $1" | tk-read --strict | cells "_event,$2"; }
$ line 'softirq_entry: vec=9 [action=RCU]' vec,action
$ line 'clock_set_rate: core clk state=200 cpu_id=7' name,state
$ line 'ext4_da_write_end: dev 8,13 ino 12 pos 0 len 4096' dev,ino,len
$ line 'f2fs_sync_file_exit: dev = (7,0), ino = 8, no checkpoint, ret = -5' ino,text,ret
$ line 'block_rq_issue: 8,0 WS 4096 () 2048 + 8 [jbd2/sda1-8]' rwbs,bytes,sector,nr_sector,comm
$ line 'workqueue_execute_start: work struct 000000000000001f: function vmstat_update' work,function
$ line 'e: [FAILED TO PARSE] mask=ARRAY[0f, 10] n=4' mask1,n
$ line 'my_probe: (do_sys_open+0x0/0x220) fd=3' __probe_ip,fd
$ line 'e: retry 3 of 5' text
softirq_entry,9,RCU
clock_set_rate,core clk,200
ext4_da_write_end,"8,13",12,4096
f2fs_sync_file_exit,8,no checkpoint,-5
block_rq_issue,WS,4096,2048,8,jbd2/sda1-8
workqueue_execute_start,31,vmstat_update
e,16,4
my_probe,do_sys_open,3
e,retry 3 of 5

## trace-cmd's own layouts of the scheduler's events
$ printf 'a-5 [001] 2.000010: %s\n' 'sched_wakeup: kworker/1:2:88 [120] CPU:001' 'sched_wakeup: b:9 [-1] success=0 CPU:002' |
$   tk-read | cells comm,pid,prio,success,target_cpu
$ printf 'a-5 [001] 2.000010: sched_switch: %s\n' 'a b:5 [120] W ==> c:1:6 [0]' 'a:5 [120] W ==> c:6 [0]' \
$   'prev_comm=ARRAY[c3, a9, 00, 41] prev_pid=5 prev_prio=120 prev_state=2 next_comm=c next_pid=6 next_prio=0' |
$   tk-read | cells prev_comm,prev_state,next_comm,next_pid
kworker/1:2,88,120,,1
b,9,-1,0,2
a b,I,c:1,6
a,I,c,6
é,D,c,6

## a state's number is decoded as far as the kernel's version is known
$ story '1 switch 5 0 7' '2 switch 5 1 7' '3 switch 5 256 7' '4 switch 5 128 7' '5 switch 5 32 7' '6 switch 5 64 7' > t
$ tk-read t | cells prev_state | xargs
$ { echo '# nop latency trace v1.1.5 on 6.1.0-59-amd64'; cat t; } | tk-read | cells prev_state | xargs
R S R+ I Z 64
R S R+ I Z P

## <...> is filled in from scheduler events, also those that -e leaves out
$ { story '1 switch 5 S 7' '2 waking 8'; printf '<...>-%s [000] 2.0: e: a=1\n' 7 8 9 7; } > t
$ tk-read -e e t | cells _pid,_comm | xargs
7,t7 8,t8 9, 7,t7

## markers, in atrace form or not
$ printf 'a-5 [000] 1.000001: tracing_mark_write: %s\n' 'B|5|a|b' E 'E|5' 'C|5|a|b|-12' 'C|5|f|0.5' 'S|5|n|3' 'I|5|i' \
$   'B|x|y' 'two words: a=1' | tk-read | cells buf,ph,tgid,name,value,cookie
B|5|a|b,B,5,a|b,,
E,E,,,,
E|5,E,5,,,
C|5|a|b|-12,C,5,a|b,-12,
C|5|f|0.5,C,5,f,0.5,
S|5|n|3,S,5,n,,3
I|5|i,I,5,i,,
B|x|y,,,,,
two words: a=1,,,,,

## a marker or trace_printk that begins with a word is an event, and -e finds it
$ printf 'a-5 [000] 1.000001: %s\n' 'tracing_mark_write: mine: a=1' 'my_function: mine: a=2' 'bprint: my_function: mine: a: 3' \
$   'bputs: 0xffff0000080feeb8s: mine: a=4' 'print: ip=tracing_mark_write buf=mine: a=5' 'bprint: f: plain text' \
$   'tracing_mark_write: _lost: a=6' > t
$ tk-read -e mine t | cells a | xargs
$ tk-read -e 'bprint,tracing_*' t | cells _event,ip,buf
1 2 3 4 5
bprint,f,plain text
tracing_mark_write,,_lost: a=6

## every spelling of a loss, with the gap that the text tells
$ { story '10 e a=1 @1' '20 e a=1'; echo 'CPU:1 [LOST 7 EVENTS]'; story '30 e a=1 @1'; echo 'CPU:0 [8 EVENTS DROPPED]'
$   story '40 e a=1'; echo 'inst: CPU:0 [EVENTS DROPPED]'; story '50 e a=1'; echo '##### CPU 2 buffer started ####'
$   story '60 e a=1 @2'; echo 'CPU:2 [LOST EVENTS]'; } > t
$ tk-read --strict --relative -e _lost t | cells _ts,_cpu,count,since,until
0,0,,,
0,2,,,50000
0,1,7,0,20000
10000,0,8,10000,30000
50000,2,,50000,

## a gap in an instance begins at that instance's last event
$ printf '%s\n' cpus=1 'irqs:        a-5 [000] 1.000001: e: a=1' '             a-5 [000] 1.000002: e: a=2' 'irqs: CPU:0 [3 EVENTS DROPPED]' \
$   'irqs:        a-5 [000] 1.000003: e: a=3' > t
$ tk-read -e '*,_lost' t | cells a,since,until
1,,
,1000001000,1000003000
2,,
3,,

## a call on one line ends before the gap that follows it
$ printf '%s\n' '# tracer: function_graph' '1.000001 |  0)  9.000 us |  f();' '1.000002 |  1)  |  g() {' '1.000020 |  1)  |    h() {' \
$   'CPU:0 [LOST 3 EVENTS]' '1.000030 |  0)  |  i() {' > t
$ tk-read -e '*,_lost' t | cells func,since | xargs
f, g, f, ,1000010000 h, i,

## what is left of a scheduler's line is a loss
$ { story '0 wakeup 7'; story '10 switch 0 R 7' | cut -c 40-; echo stray; story '900 switch 0 R 7'; } > t
$ tk-read -e _lost t | cells until; tk-read t | tk-latency | cells latency | wc -l
1000900000
0

## a bare time counts ticks
$ echo 'a-5 [000] 3000: e: a=1' > t; tk-read t | tk-print --seconds 2>&1 > /dev/null | grep -o -e --clock-rate
$ for i in 1 2 3; do echo "a-5 [000] ${i}3000: e: a=1"; done | tk-read --clock-rate 1000000 | cells _ts | xargs
--clock-rate
13000000 23000000 33000000

## text that is seen to be cut is an error under --strict
$ { echo '# entries-in-buffer/entries-written: 3/3   #P:1'; story '10 e a=1'; } | tk-read --strict > /dev/null; echo $?
$ printf 'a-5 [000] 1.000001: e: a=1 b=12' | tk-read --strict > /dev/null; echo $?
1
1

## what the header says was overwritten is lost before the first event
$ { echo '# entries-in-buffer/entries-written: 1/101   #P:2'; story '10 e a=1'; } > t
$ tk-read -e _lost t 2> err | cells _ts,_cpu,count,until; grep -c 'lost 100 events' err
1000010000,,100,1000010000
1

## no wait spans the start of a CPU's buffer
$ { story '0 wakeup 7'; echo '##### CPU 1 buffer started ####'; story '50 switch 0 R 7 @1' '60 wakeup 8' '65 switch 0 R 8'; } |
$   tk-read | tk-latency | cells pid,latency
8,5000

## the latency format, whose names are cut at eight bytes
$ printf '%s\n' '  <idle>-0         0d..2. 243581us!: sched_wakeup: comm=trace-cmd pid=9 prio=120 target_cpu=000' \
$   'trace-cm-9        12d.h1. 243945us : do_idle <-cpu_startup_entry' | tk-read --strict | cells _ts,_cpu,_comm,_context,_event
243581000,0,<idle>,task,sched_wakeup
243945000,12,trace-cmd,hardirq,function

## the function tracer, from the kernel and from trace-cmd
$ { echo '# tracer: function'; printf 'a-5 [000] 1.000001: %s\n' 'f <-g' 'f [m] <-g [m]' f 'function:    f <-- g' 'function:  f'; } |
$   tk-read --strict -e function | cells ip,parent_ip
f,g
f [m],g [m]
f,
f,g
f,

## system calls
$ printf 'a-5 [000] 1.000001: %s\n' 'sys_read(fd: 3, count: 1f)' 'sys_read -> 0xfffffffffffffffe' 'sys_sync()' \
$   'sys_enter_read: fd: 0x00000010, count: 0x10' 'sys_exit_read: 0x10' 'sys_enter: NR 1 (1, 1f, 0)' 'sys_exit: NR 1 = -2' |
$   tk-read --strict | cells _event,fd,count,ret,id,args1
sys_enter_read,3,31,,,
sys_exit_read,,,-2,,
sys_enter_sync,,,,,
sys_enter_read,16,16,,,
sys_exit_read,,,16,,
sys_enter,,,,1,31
sys_exit,,,-2,1,

## stack traces
$ printf '%s\n' 'a-5 [000] 1.000001: <stack trace>' ' => f' ' => g' 'a-5 [000] 1.000002: e: a=1' \
$   'b-6 [000] 1.000003: kernel_stack: <stack trace >' '=> h (ffffffffb9edbec6)' | tk-read --strict | tk-print --json -f _comm,size,caller
{"_comm":"a","size":2,"caller":["f","g"]}
{"_comm":"a","size":null,"caller":null}
{"_comm":"b","size":1,"caller":["h"]}

## function_graph without times
$ printf '%s\n' ' 0)               |  open() {' ' 0)   3.004 us    |    check();' ' 0)               |    /* hello */' \
$   ' 0) + 19.850 us   |  }' ' ------------------------------------------' ' 0)    bash-137    =>    cat-139    ' \
$   ' ------------------------------------------' '' ' 0)   ==========> |' ' 0) # 1234.56 us  |  } /* read */' |
$   tk-read --strict | cells _event,_pid,func,depth,dur,buf
funcgraph_entry,,open,0,,
funcgraph_entry,,check,1,,
funcgraph_exit,,check,1,3004,
tracing_mark_write,,,,,hello
funcgraph_exit,,open,0,19850,
funcgraph_exit,139,read,0,1234560,

## function_graph keeps long names whole, as Rust's are
$ long=$(printf %400s | tr ' ' f)
$ printf '%s\n' " 0)               |  ${long}a() {" " 0)   3.004 us    |    ${long}b();" ' 0) + 19.850 us   |  }' |
$   tk-read --strict | cells _event,func | sed "s/$long/LONG/"
funcgraph_entry,LONGa
funcgraph_entry,LONGb
funcgraph_exit,LONGb
funcgraph_exit,LONGa

## function_graph forgets open calls after 8 MiB of names, but no call on one line
$ long=$(printf %400s | tr ' ' f)
$ { echo '  1.000000 |   1)               |  outer() {'
$   seq 20000 | sed "s/.*/  1.000001 |   0)   1.000 us    |  $long&();/"; echo '  2.000000 |   1)   5.000 us    |  }'; } |
$   tk-read --strict -e funcgraph_exit | tk-stats -g _cpu 'count,distinct(func)' | tk-print --csv
_cpu,count,distinct_func
0,20000,20000
1,1,0

## the end of a call on one line takes its turn in time
$ printf '%s\n' '  1.000000 |   0)    bash-137    | + 10.000 us   |  slow();' \
$   '  1.000004 |   1)     cat-139    |   1.500 us    |  quick();' \
$   '  1.000005 |   1)     cat-139    |               |  /* mine: a=1 */' \
$   '  1.000020 |   0)    bash-137    |               |  next() {' | tk-read --strict --relative | cells _ts,_event,func,start,dur
0,funcgraph_entry,slow,,
4000,funcgraph_entry,quick,,
5000,funcgraph_exit,quick,3500,1500
5000,mine,,,
10000,funcgraph_exit,slow,0,10000
20000,funcgraph_entry,next,,

## function_graph from trace-cmd, where each task has its own calls
$ printf '%s\n' 'a-5 [000] 1.000001: funcgraph_entry:                   |  f() {' \
$   'b-6 [000] 1.000002: funcgraph_entry:                   |  g() {' 'a-5 [001] 1.000009: funcgraph_exit:         8.000 us   |  }' \
$   'b-6 [000] 1.000010: funcgraph_exit: <-- g (0) (start: 100  end: 200) over: 0' | tk-read --strict -e funcgraph_exit | cells _pid,func,dur
5,f,8000
6,g,256

## perf script
$ printf '%s\n' '     Web Content   307 [002]    80.539903098:   sched:sched_waking: comm=a pid=16 prio=0 target_cpu=000' \
$   '  perf 300/307 [000] 80.600000:     250000 cpu-clock:ppp:  1f main+0x1 (/bin/x)' '	 1f main+0x1 (/bin/x)' '' \
$   '  :-1    -1 [000] 80.700000: sched:sched_process_free: comm=a pid=16 prio=0' '  perf 307 80.800000:  1 cycles: ' |
$   tk-read --strict | cells _event,_comm,_pid,_tgid,_cpu,period,sym,caller0
sched_waking,Web Content,307,,2,,,
cpu-clock,perf,307,300,0,250000,main+0x1,
callchain,perf,307,300,0,,,main+0x1
sched_process_free,,,,0,,,
cycles,perf,307,,,1,,

## a stray line is counted, with its number, and --strict refuses it
$ { echo '$ cat trace'; story '1 e a=1' '2 e a=2'; echo oops; } > t
$ tk-read t 2>&1 > out; cells a < out | xargs
$ tail -n +2 t | tk-read --strict 2>&1 > /dev/null; echo $?
tk-read: warning: lines that are not events: 2 (first at t:1)
1 2
tk-read: standard input:3: --strict allows no lines that are not events
1

## a byte order mark and any number of carriage returns
$ printf '\357\273\277a-5 [000] 1.000001: e: v=x\r\na-5 [000] 1.000002: e: v=y\r\r\na-5 [000] 1.000003: e: v=3\r\n' |
$   tk-read --strict | cells _comm,v | xargs
a,x a,y a,3

## a carriage return after the newline is dropped, and one in its place is refused
$ story '1 e a=1' '2 e a=2' | sed 's/^/\r/' | tk-read --strict | cells _comm,a | xargs
$ story '1 e a=1' '2 e a=2' | tr '\n' '\r' | tk-read 2>&1 > /dev/null; echo $?
t99,1 t99,2
tk-read: standard input:1: lines end with a carriage return alone; convert them with tr '\r' '\n'
1

## a last line without a newline is read, with a warning
$ printf 'a-5 [000] 1.000001: e: a=1 b=12' | tk-read 2> err | cells b; grep -c 'may be cut short' err
12
1

## wherever a file is cut, the last line never gives a wrong value silently
$ story '1 switch 5 S 7' '2 e a=1 b=22' '3 e a=1 b=22' '4 switch 5 S 7' > t
$ size=$(wc -c < t); for cut in $(seq 2 9 170); do
$   head -c $((size - cut)) t > part; [ "$(tail -c 1 part)" ] || continue
$   tk-read part > /dev/null 2> err; [ -s err ] || echo "silent at $cut"
$ done
$ head -c $((size - 20)) t | tk-read 2>&1 > out; echo $?; tk-print --csv -f _event out 2> /dev/null | xargs
tk-read: standard input:4: the trace is cut short in the middle of this line; copy it again, or delete the line
1
_event sched_switch e e

## a header alone is an empty trace, and other text is none
$ printf '# tracer: nop\n#\n' | tk-read | tk-print --json; echo $?
$ echo 'int main() {' | tk-read > /dev/null 2>&1; echo $?
$ printf 'n,line\n1,a-5 [000] 1.000001: e: a=1\n' | tk-read | cells n
0
1
1

## a line past the limit is refused
$ { story '1 e a=1'; head -c 1100000 /dev/zero | tr '\0' x; } | tk-read 2>&1 > /dev/null; echo $?
tk-read: standard input:2: the line is longer than the limit of 1 MiB
1

## live input comes through line by line, and a stack trace without waiting for the next event
$ mkfifo seen1 seen2
$ { story '1 e a=1'; read -r _ < seen1; printf '%s\n' 'a-5 [000] 2.0: <stack trace>' ' => f'; read -r _ < seen2; } | tk-read |
$   tk-print --json -f _event | { for n in 1 2; do read -r line; echo "$line"; echo > seen$n; done; cat; }
{"_event":"e"}
{"_event":"kernel_stack"}

## trace-cmd's reports give what its file gives
$ need trace-cmd
$ fields=_ts,_event,_cpu,_pid,_comm,comm,prev_comm,next_comm,next_pid,prio,target_cpu,vec,state,buf,name
$ tk-read -e 'sched_[sw]*,*irq*,cpu_idle,tracing_*' "$DATA/board.dat" | cells $fields | tee wanted | wc -l
$ for form in '' -N -R; do
$   trace-cmd report -t $form "$DATA/board.dat" | tk-read --strict -e 'sched_[sw]*,*irq*,cpu_idle,tracing_*' | cells $fields | cmp - wanted
$ done
17190

## trace-cmd report -w adds its own figure to switches
$ for n in 1 2; do printf "a-5 [000] 1.00000$n: sched_switch: %s\n" 'a:5 [120] R ==> b:6 [98] Latency: 3.679 usecs' \
$   'a:5 [120] R ==> b:7 [97]' \
$   'prev_comm=a prev_pid=5 prev_prio=120 prev_state=R ==> next_comm=b next_pid=8 next_prio=96 Latency: 1.0 usecs'
$ done | tk-read | cells next_pid,next_prio | xargs
6,98 7,97 8,96 6,98 7,97 8,96

## fewer events than the header counts
$ header() { printf '# tracer: %s\n# entries-in-buffer/entries-written: 3/3   #P:2\n#\n' $1; }
$ short() { tk-read 2>&1 > /dev/null | sed 's/.*header counts.*filtered: //'; }
$ { header nop; story '1 e a=1' '2 e a=1' '3 e a=1'; } | short
$ { header nop; story '1 e a=1' '2 e a=1'; } | short
$ { header nop; story '1 e a=1'; header nop; story '2 e a=1' '3 e a=1' '4 e a=1'; } | short
$ { header function_graph; story '1 e a=1' '2 e a=1'; } | short
1 (first at standard input:2)
2 (first at standard input:2)

## a block of zeros, in a name, in a marker or at the end, is a gap
$ zeros() { head -c 512 /dev/zero; }
$ mark='t-1 [000] 1.000003: tracing_mark_write: some'
$ { story '1 waking 7' '2 switch 0 R 8'; echo "$mark"; printf 't-1 [000] 1.000004: sched_switch: prev_comm=t'
$   zeros; story '5 switch 8 S 9' | sed 's/.*prev_comm=//'; printf "$mark"; zeros; echo thing
$   story '900 switch 9 S 7'; zeros; } > t
$ tk-read t 2>&1 > t.tk | grep -o 'zero bytes.*' | sed 's/.*: //'
$ tk-select -e '*,_lost' true t.tk | cells _event | xargs; tk-latency t.tk | cells latency | wc -l
$ tk-read --strict t > /dev/null; echo $?
3 (first at t:4)
sched_waking sched_switch tracing_mark_write _lost _lost sched_switch _lost
0
1

## trace-cmd 3.3 prints flags, raw ones with -R, and large ticks right after them
$ printf '%s\n' 'a-5 [002]-0x2d    11.810727258: e: a=1' 'a-5 [002]-0x10    11.810727259: e: a=1' '  a-5     2-0x0 11.810727260: e: a=1' \
$   'a-5 [002]-0x0    11.810727261: print:    ip=tracing_mark_write (0xffffffff81001000) buf=B|5|x' |
$   tk-read --strict | cells _cpu,_context,_irqs_off,_preempt_count,name
$ printf '%s\n' 'a-5 [002] d.h21100722072880: e: a=1' 'a-5 [002] d..2.100722072881: e: a=1' | tk-read --strict | cells _ts,_preempt_count
$ printf '%s\n' cpus=3 'a-5 [002]-0xd100722072880: e: a=1' | tk-read -q 2>&1 > /dev/null
2,hardirq,1,,
2,softirq,0,,
2,task,0,,
2,task,0,,x
100722072880,2
100722072881,2
tk-read: standard input:2: neither this line nor any other is an event in a layout that tk knows; perf script needs -F comm,tid,event among its fields, and 'man tk-ftrace' lists the rest

## the five flags of older real-time kernels, which only the legend may tell from today's
$ lines() { for f in d..h2 d.L.3 d...2 d...2 d..h1..; do echo "a-5 [000] $f 1.000001: e: a=1"; done; }
$ { printf '#  _-=> %s\n' irqs-off need-resched need-resched hardirq/softirq preempt-depth; lines; } | tk-read | cells _context,_preempt_count | xargs
$ lines | tk-read | cells _preempt_count | xargs
hardirq,2 task,3 task,2 task,2 hardirq,1
2 3 0 0 1

## a dump in the kernel's log
$ for start in '[  120.500100]' '<0>[  120.500100][    T1]' '[Tue Dec  1 06:00:00 2026]' 'Dec  1 06:00:00 board kernel: [  120.500100]' \
$     '2026-12-01T06:00:00+0000 board kernel:'; do
$   { yes 'usb 1-1: new device' | head -3000; echo 'Dumping ftrace buffer:'; echo 'CPU:0 [LOST 4 EVENTS]'
$     echo '    demo-100       0d..2. 119000010us : e: a=1'; } | while read -r line; do echo "$start $line"; done > log
$   tk-read --strict -e e,_lost log | cells _comm,_pid,_ts,count | xargs
$ done | uniq
$ head -5 log | tk-read > /dev/null; echo $?
,,119000010000,4 demo,100,119000010000,
1

## the option fields, and values that are printed twice
$ printf 'a-5 [000] 1.000001: %s\n' "e: a=0xffffffea (-22) b=0xffff888100000000 (-131387344551936) c='c'(99) d=(1) e=(0xffff8100:text) f=g (0xffffffff81001000) g=x (2)" \
$   'cpu_idle: state=0xffffffff (-1) cpu_id=0x0 (0)' 'sched_switch: prev_comm=a prev_pid=0x5 (5) prev_prio=0x78 (120) prev_state=0x80 (128) next_comm=b next_pid=0x6 (6) next_prio=0xffffffff (-1)' > t
$ tk-read t | cells a,b,c,d,e,f,g,state,prev_state,next_prio
-22,18446612686364999680,99,1,text,g,x (2),,,
,,,,,,,4294967295,,
,,,,,,,,I,-1

## fields have the names of the kernel's format, and a size is a number
$ printf 'a-5 [000] 1.000001: %s\n' 'binder_transaction: transaction=1 dest_node=2 dest_proc=3 dest_thread=4 reply=0 flags=0x10 code=0x4' \
$   'binder_set_priority: proc=3 thread=4 old=120 => new=89 desired=88' 'binder_command: cmd=0x40406300 BC_TRANSACTION' \
$   'sched_blocked_reason: pid=4 iowait=1 caller=f+0x1/0x2' 'rss_stat: mm_id=1 curr=1 type=MM_FILEPAGES size=3829760B' 'e: id=12B rss=5kB' \
$   'softirq_noise:    TIMER:1 start 5.000000007 duration 900 ns' '#4     inner/outer(us):    9/12    ts:17.000000005 count:2 nmi-total:3 nmi-count:1' \
$   '#2     context user-ret timer_latency      1500 ns' 'drv:a=1' 'mali_tracing_mark_write:B|5|x' > t
$ cat t t | tk-read --strict | tk-print | sed 's/.*a-5 *//' | sort -u
binder_command: cmd=0x40406300
binder_set_priority: proc=3 thread=4 old_prio=120 new_prio=89 desired_prio=88
binder_transaction: debug_id=1 target_node=2 to_proc=3 to_thread=4 reply=0 flags=0x10 code=0x4
drv: a=1
e: id=12B rss=5
hwlat: seqnum=4 duration=9us outer_duration=12us tv_sec=17 tv_nsec=5 count=2 nmi_total_ts=3us nmi_count=1
rss_stat: mm_id=1 curr=1 member=MM_FILEPAGES size=3829760
sched_blocked_reason: pid=4 io_wait=1 caller=f+0x1/0x2
softirq_noise: vector=1 start=5000000007 duration=900ns
timerlat: seqnum=2 context=2 timer_latency=1.5us
tracing_mark_write: buf=B|5|x ph=B tgid=5 name=x

## hexadecimal without 0x, or a mode in octal, is not taken for decimal
$ printf 'a-5 [000] 1.000001: %s\n' 'regmap_reg_write: 1-001a reg=? val=?' 'i2c_write: i2c-1 #0 a=050 f=0000 l=2 [00-1f]' 'smbus_result: i2c-1 a=048 f=0000 c=10 BYTE_DATA rd res=0' \
$   'regmap_reg_write: 1-001a reg=10 val=20' 'regmap_reg_write: 1-001a reg=ff val=0x20 (32)' 'write_msr: 838, value 10' \
$   'signal_deliver: sig=17 errno=0 code=1 sa_handler=401000 sa_flags=14000000' 'mm_filemap_fault: dev=8:1 ino=12 ofs=4096' \
$   'cpuhp_exit:  cpu: 0001  state:  12 step:  13 ret: 0' 'ext4_free_inode: dev 8,1 ino 12 mode 0100644 uid 0' \
$   'dma_map_page: [FAILED TO PARSE] dma_addr=40' 'map: IOMMU: iova=0x10 size=4096' 'i2c_read: adapter_nr=1 addr=033' > t
$ cat t t | tk-read --strict | tk-print | sed 's/.*a-5 *//' | sort -u
cpuhp_exit: cpu=1 state=12 idx=13 ret=0
dma_map_page: dma_addr=40
ext4_free_inode: dev=8,1 ino=12 mode=33188 uid=0
i2c_read: adapter_nr=1 addr=0x33
i2c_write: adapter_nr=1 msg_nr=0 addr=0x50 flags=0x0 len=2 buf=00-1f
map: text=IOMMU: iova=0x10 size=4096
mm_filemap_fault: s_dev=8:1 i_ino=0x12 ofs=4096
regmap_reg_write: name=1-001a reg=0x10 val=0x20
regmap_reg_write: name=1-001a reg=0xff val=32
regmap_reg_write: name=1-001a reg=? val=?
signal_deliver: sig=17 errno=0 code=1 sa_handler=0x401000 sa_flags=0x14000000
smbus_result: adapter_nr=1 addr=0x48 flags=0x0 command=0x10 protocol=BYTE_DATA read_write=rd res=0
write_msr: msr=0x838 val=0x10 failed=0

## functions with arguments, repeats, results and callers
$ printf 'a-5 [000] 1.000100: %s\n' 'vfs_read(file=0xff00, count=0x40) <-ksys_read' 'sys_f(1, 0x2) <-g' 'f() <-g' 'f <-g (repeats: 40, last_ts:     1.000090)' \
$   'func_repeats:  f <-- g (count: 3  last_ts: 1.000080)' | tk-read --strict | cells _event,ip,parent_ip,args0,args1,count,last_ts
$ printf '%s\n' '# tracer: function_graph' ' 0)           |  f(n=0x7) { /* <-main+0x1/0x9 */' ' 0)  1.000 us |    g(); /* <-f+0x2/0x8 ret=0x10 */' \
$   ' 0)  1.000 us |    h(); /* = 0x2 */' ' 0)  5.000 us |  } /* f ret=-1 */' | tk-read --strict | cells func,args0,retaddr,retval | xargs
function,vfs_read,ksys_read,65280,64,,
function,sys_f,g,1,2,,
function,f,g,,,,
func_repeats,f,g,,,40,1000090000
func_repeats,f,g,,,3,1000080000
f,7,main, g,,f, g,,,16 h,,, h,,,2 f,,,18446744073709551615

## system calls with strings
$ printf 'a-5 [000] 1.000001: %s\n' 'sys_openat(dfd: 4294967196, filename: 4096 "/a, b: c", flags: O_WRONLY|O_CREAT, mode: 0644)' \
$   'sys_write(fd: 1, buf: 0x1000 (22:2c:20:61:3a:20, ...) "", a: ...", count: 0x40)' 'sys_read(fd: 10, count: 1f)' | tk-read --strict | tk-print | sed 's/.*a-5 *//'
sys_enter_openat: dfd=0xffffff9c filename=0x1000 __filename_val=/a, b: c flags=O_WRONLY|O_CREAT mode=0x1a4
sys_enter_write: fd=0x1 buf=0x1000 __buf_val=", a:  count=0x40
sys_enter_read: fd=0x10 count=0x1f

## probes have the fields of trace.dat
$ for i in 1 2; do printf 'a-5 [000] 1.000001: %s\n' 'p: (f+0x0/0x9) s="cut' 'p: (f+0x0/0x9) s="whole"' \
$   'p: (do_open+0x0/0x220 [m]) n=0x10 s=(fault) z=1' 'p: (do_open+0x0/0x220 [m]) n=0x10 s="/a b=c" z=2' \
$   'p: (0x401000) s="" z=3' 'p: (do_open+0x0/0x220 [m]) n=1 s="12" z="x"' 'r: (caller+0x1e/0x20 <- f) z=4' 'r: (0x401100 <- 0x401000)' \
$   'r: (401000 <- 401100)' 'q: (faded) z=5'; done | tk-read | cells __probe_ip,__probe_func,__probe_ret_ip,n,s,z,text | awk 'seen[$0]++ == 0'
f,,,,cut,,
f,,,,whole,,
do_open,,,16,(fault),1,
do_open,,,16,/a b=c,2,
4198400,,,,,3,
do_open,,,1,12,x,
,f,caller,,,4,
,4198400,4198656,,,,
,,,,,5,(faded)

## what the option fields cannot print is named
$ printf 'a-5 [000] 1.000001: %s\n' 'e: n=1' 'UNKNOWN TYPE 5' | tk-read 2>&1 > /dev/null | grep -c 'markers under the option fields: 1 '
1

## perf's own records are passed over, and its frames alone are no table
$ printf 'a 5 [000] 1.000001: %s\n' 'PERF_RECORD_COMM exec: a:5/5' 'PERF_RECORD_FORK(6:6):(5:5)' '1 cycles: ' | tk-read --strict | cells _event
$ printf '\n\tffffffff8104f45a f\n\t          4005d0 main\n' | tk-read 2>&1 > /dev/null | grep -c 'needs -F comm,tid,event'
cycles
1

## markers on a named track
$ printf 'a-5 [000] 1.000001: tracing_mark_write: %s\n' 'G|5|track|open|7' 'N|5|track|mid' 'H|5|track|7' 'H|5|track|open|8' 'G|5|track|7' |
$   tk-read | cells ph,track_name,name,cookie | xargs
G,track,open,7 N,track,mid, H,track,,7 H,track,open,8 ,,,

## perf script with other fields
$ printf '%s\n' 'demo 5/-1 [000] 1.000001: 1 sched:sched_wakeup/call-graph=no/: comm=b pid=7 prio=120 target_cpu=000 ffffffff81100010 wake+0x1 ([kernel.kallsyms])' \
$   'demo    -1 [000] K 1.000002: 9 cpu_core/cycles/P:           401000 f(int, int) (/x (deleted))' '  x.c:12' ':-1 -1/-1 [000] 1.000003: 9 cpu-clock/freq=9/: ' \
$   '            401000 f(int, int) (/x (deleted))' '  x[401000]' '	 401100' '' \
$   'com.example.app:a long name	5/6 [001] 1.000004: 9 cpu-clock:u:' '	 401000 g (/x)' > t
$ tk-read --strict t | cells _event,_comm,_tgid,_pid,target_cpu,sym,dso,caller0,caller1
$ printf '%s\n' 'demo  3100 cycles: ' '	 401000 f (/x)' '' '  cafe 3100     250000 mine: ' '	 401000 g (/x)' | tk-read --strict | cells _event,_comm,_pid,period,caller0
sched_wakeup,demo,5,,0,wake+0x1,[kernel.kallsyms],,
cpu_core/cycles/P,demo,,,,"f(int, int)",/x (deleted),,
cpu-clock,,,,,,,,
callchain,,,,,,,"f(int, int)",401100
cpu-clock,com.example.app:a long name,5,6,,,,,
callchain,com.example.app:a long name,5,6,,,,g,
cycles,demo,3100,,
callchain,demo,3100,,f
mine,cafe,3100,250000,
callchain,cafe,3100,,g
