tk-sql --perfetto: Perfetto's tables and language.

## time on CPUs starts at ts, and what has no end has a dur of -1
$ story '10 switch 0 R 5' '15 switch 0 R 6 @1' '20 waking 7' '30 switch 5 R+ 7' '50 switch 7 D 5' '60 switch 6 Z 0 @1' > a
$ ask() { tk-sql --perfetto -c "$1" a | sed '1d; s/,a$//'; }
$ ask 'select id, (ts - trace_start()) / 1000, dur, cpu, tid, end_state, priority from (select s.*, tid from sched s join thread using (utid)) order by id'
$ ask 'select utid, (ts - trace_start()) / 1000, dur, cpu, state, waker_utid, irq_context from thread_state where utid != 5'
$ ask 'select start_ts, end_ts, trace_dur(), (select sum(ts_end - ts) from sched where dur > 0) from trace_bounds'
0,0,20000,0,5,R+,120
1,5,45000,1,6,Z,120
2,20,20000,0,7,D,120
3,40,-1,0,5,,120
4,50,-1,1,0,,120
6,5,45000,1,Running,,
7,10,10000,,R,99,0
7,20,20000,0,Running,,
7,40,-1,,D,,
6,50,-1,,Z,,
1000010000,1000060000,50000,85000

## the waker is the task of sched_waking, however early that comes, and a preempted thread has none
$ story '1 switch 0 R 5' '2 waking 5 @1' '3 switch 5 S 6' '4 wakeup 5' '5 switch 6 S 5' '6 waking 5 @1' '6 switch 5 R 6' '8 switch 6 S 5' |
$     sed '/sched_wakeup:/s/-99 /-6 /' > a
$ tk-sql --perfetto -c "select dur, waker_utid from thread_state where utid = 5 and state = 'R'" a | sed 1d
1000,99,a
2000,,a

## the intervals are those of tk-spans
$ tk-sql -q --open -c 'select count(*), sum(dur * not open), sum(start % 1000 * pid) from thread_state' $DATA/board.dat | sed 1d > ours
$ tk-sql --perfetto -c "select count(*), sum(max(dur, 0)), sum(ts % 1000 * tid) from thread_state join thread using (utid)
$     where state not in ('Z', 'X')" $DATA/board.dat 2> err | sed 1d | cmp - ours && cat err && echo same
same

## a reused pid is another thread, in another process
$ story '1 task_newtask pid=7 comm=old clone_flags=0 oom_score_adj=0' '2 switch 0 R 7' '3 switch 7 Z 0' '4 sched_process_free comm=t7 pid=7 prio=120' \
$     '5 task_newtask pid=7 comm=new clone_flags=0 oom_score_adj=0' '6 wakeup_new 7' '7 switch 0 R 7' '9 switch 7 S 0' \
$     '10 task_rename pid=7 oldcomm=t7 newcomm=last oom_score_adj=0' > a
$ tk-sql --perfetto -c 'select t.name, p.name, is_main_thread, t.start_ts % 1e6, t.end_ts % 1e6, sum(dur) from sched join thread t using (utid)
$     join process p using (upid) where tid = 7 and pid = 7 group by upid' a | sed 1d
t7,t7,1,1000,4000,1000,a
last,last,1,5000,,2000,a

## a process that is renamed after it was listed has the new name
$ story '1 task_info pid=7 tgid=7 process=sh cmdline=sh' '1 task_info pid=8 tgid=8 process=sh cmdline=sh' '2 task_rename pid=7 newcomm=cat' > a
$ tk-sql --perfetto -c 'select pid, name from process where pid' a | sed 1d
7,cat,a
8,sh,a

## markers, instants and binder calls nest on their thread's track
$ mark() { echo "$1 tracing_mark_write $2"; }
$ story "$(mark 1 'B|90|outer')" "$(mark 2 'I|90|now')" "$(mark 2 'B|90|123')" '3 binder_transaction debug_id=1 reply=0 flags=0' \
$     '4 binder_transaction debug_id=2 reply=1 flags=0' "$(mark 6 'E|90')" "$(mark 7 'S|90|far|1')" "$(mark 8 'F|90|far|1')" \
$     '9 softirq_entry vec=1 @1' '11 softirq_exit vec=1 @1' "$(mark 12 'G|90|lane|load|3')" "$(mark 15 'H|90|lane|3')" > a
$ ask() { tk-sql --perfetto -c "$1" a | sed '1d; s/,a$//'; }
$ ask 'select s.name, s.dur, s.depth, p.name, t.type from slice s left join slice p on p.id = s.parent_id join track t on t.id = s.track_id order by s.id'
$ ask "select group_concat(a.name) from slice s, ancestor_slice(s.id) a where s.category = 'binder'"
$ ask 'select name, (select count(*) from descendant_slice(s.id)) from slice s where depth < 2 limit 3' | xargs
$ ask 'include perfetto module slices.with_context; select name, thread_name, pid, track_name from thread_or_process_slice where depth = 0'
outer,-1,0,,thread_execution
now,0,1,outer,thread_execution
123,4000,1,outer,thread_execution
binder transaction,1000,2,123,thread_execution
far,1000,0,,atrace_async_slice
TIMER,2000,0,,cpu_softirq
load,3000,0,,atrace_async_slice_for_track
"outer,123"
outer,3 now,0 123,1
outer,t99,90,
far,,90,far
load,,90,lane

## so do signals, while timer interrupts and kills for memory have tracks of their own
$ story '1 tracing_mark_write B|90|lmk,41,0,900' '2 signal_generate sig=9 pid=99' '3 tracing_mark_write E|90' \
$     '4 tracing_mark_write C|90|kill_one_process|42' '5 local_timer_entry vector=236' '7 local_timer_exit vector=236' \
$     '8 dma_fence_wait_start seqno=1' '9 dma_fence_wait_end seqno=1' > a
$ tk-sql --perfetto -c 'select s.name, dur, depth, t.type, upid from slice s join track t on t.id = track_id
$     left join process_track p on p.id = t.id' a | sed 1d
"lmk,41,0,900",2000,0,thread_execution,,a
mem.lmk,0,0,android_lmk,41,a
signal_generate,0,1,thread_execution,,a
mem.lmk,0,0,android_lmk,42,a
IRQ (LocalTimer),2000,0,cpu_irq,,a
dma_fence_wait,1000,0,thread_execution,,a

## a fence lasts until its signal, from its emission or making, or from the signal before
$ fence() { echo "$1 dma_fence_$2 timeline=gfx context=$3 seqno=$4"; }
$ story "$(fence 1 init 7 5)" "$(fence 2 init 7 6)" "$(fence 3 signaled 7 4)" "$(fence 4 signaled 7 5)" "$(fence 5 init 7 7)" \
$     "$(fence 9 signaled 7 7)" "$(fence 10 init 8 1)" "$(fence 11 emit 8 1)" "$(fence 12 init 8 2)" "$(fence 15 signaled 8 1)" \
$     "$(fence 16 init 7 8)" lost "$(fence 20 init 7 9)" "$(fence 22 signaled 7 9)" > a
$ tk-sql -q --perfetto -c "select t.name, ts % 1000000 / 1000, dur, extract_arg(arg_set_id, 'seqno')
$     from slice join track t on t.id = track_id order by ts" a | sed 1d
fence-gfx-7,1,3000,5,a
fence-gfx-7,4,5000,,a
fence-gfx-8,10,1000,1,a
fence-gfx-8,11,4000,1,a
fence-gfx-7,16,-1,8,a
fence-gfx-7,20,2000,9,a

## frames and asynchronous slices that overlap get a track each, unless they nest
$ ask() { tk-sql --perfetto -c "select s.name, dense_rank() over (order by t.id), t.name, upid
$     from slice s join process_track t on t.id = track_id order by ts" $1 | sed '1d; s/,[^,]*$//' | xargs; }
$ printf '%s\n' _ts,_event,_tgid,start,dur,kind,token 4,frame,7,2,2,actual,2 6,frame,7,4,2,actual,3 9,frame,7,1,8,actual,1 \
$     12,frame,7,10,2,actual,4 > a.csv; ask a.csv
$ mark() { echo "$1 tracing_mark_write $2"; }
$ story "$(mark 1 'G|90|io|a|1')" "$(mark 2 'G|90|io|b|2')" "$(mark 3 'H|90|io|1')" "$(mark 4 'G|90|io|inner|2')" \
$     "$(mark 5 'G|90|io|c|3')" "$(mark 6 'G|90|io|d|4')" > a; ask a
1,1,Actual Timeline,7 2,2,Actual Timeline,7 3,2,Actual Timeline,7 4,1,Actual Timeline,7
a,1,io,90 b,2,io,90 inner,2,io,90 c,1,io,90 d,3,io,90

## the counters of threads, samples and interrupts, and the dimensions of tracks
$ printf '%s\n' _ts,_event,_cpu,_pid,_tgid,name,value,session,ph,thread_time,member,size 1,rss_stat,0,5,,,,,,,1,100 \
$     2,track_event,,8,7,work,,,I,40,, 3,counter,0,,,cpu-clock,10,1,,,, 4,counter,0,,,cpu-clock,3,2,,,, \
$     '5,counter,,,,num_irq (id: 9),6,,,,,' '6,counter,,,,num_irq (id: 11),2,,,,,' 7,counter,,,,num_forks,1,,,,, > a.csv
$ ask() { tk-sql --perfetto -c "$1" a.csv | sed '1d; s/,a.csv$//' | xargs; }
$ ask 'select name, type, utid, value from counter join thread_counter_track t on t.id = track_id order by ts'
$ ask 'select name, cpu, perf_session_id, value from counter join perf_counter_track t on t.id = track_id order by ts'
$ ask "select name, extract_arg(d, 'utid'), extract_arg(d, 'cpu'), extract_arg(d, 'irq')
$     from (select *, dimension_arg_set_id d from track) where d notnull order by id"
$ ask 'select name from track where dimension_arg_set_id is null'
mem.rss.anon,process_memory_thread_fallback,5,100 thread_time,thread_counter_track_event,8,40
cpu-clock,0,1,10 cpu-clock,0,2,3
,8,, mem.rss.anon,5,, thread_time,8,, cpu-clock,,0, cpu-clock,,0, num_irq,,,9 num_irq,,,11
num_forks

## a system call is ended by its own exit, and leaves markers alone
$ printf '%s\n' _ts,_event,_pid,id,ph,name 1,sys_enter,5,1,, 2,sys_enter_write,5,,, 3,tracing_mark_write,5,,B,work 5,sys_exit_write,5,,, \
$     6,sys_exit,5,1,, 7,sys_enter_read,5,,, 8,sys_exit_poll,5,,, 9,tracing_mark_write,5,,E, 10,syscall_entry_read,6,,, 12,syscall_exit_read,6,,, > a.csv
$ tk-sql --perfetto -c 'select s.name, dur, depth, t.name, utid from slice s join thread_track t on t.id = track_id order by ts' a.csv | sed 1d
sys_1,5,0,Raw syscalls,5,a.csv
sys_write,3,0,Syscalls,5,a.csv
work,6,0,,5,a.csv
sys_read,-1,0,Syscalls,5,a.csv
sys_read,2,0,Syscalls,6,a.csv

## a slice is not ended by what follows a gap
$ story '1 tracing_mark_write B|90|one' lost '5 tracing_mark_write E|90' > a
$ tk-sql -q --perfetto -c 'select name, dur from slice' a | sed 1d
one,-1,a

## counters, their tracks, and stretches of one frequency
$ story '1 cpu_frequency state=500 cpu_id=1' '2 tracing_mark_write C|90|heap|7' '3 cpu_frequency state=500 cpu_id=1' \
$     '4 cpu_frequency state=900 cpu_id=1' '9 cpu_idle state=2 cpu_id=0' > a
$ ask() { tk-sql --perfetto -c "$1" a | sed '1d; s/,a$//' | xargs; }
$ ask 'select name, cpu, value from counter c join cpu_counter_track t on t.id = c.track_id order by ts'
$ ask 'select t.name, pid, value from counter c join process_counter_track t on t.id = c.track_id join process using (upid)'
$ ask 'include perfetto module linux.cpu.frequency; select cpu, freq, dur from cpu_frequency_counters'
cpufreq,1,500 cpufreq,1,500 cpufreq,1,900 cpuidle,0,2
heap,90,7
1,500,3000 1,900,5000

## each GPU has its own frequency, and memory is not charged to the last owner of a reused mm_id
$ printf '%s\n' _ts,_event,_pid,_tgid,member,size,curr,mm_id,gpu_id,state 1,rss_stat,5,5,1,100,1,77,, 2,rss_stat,6,6,1,200,0,77,, \
$     3,rss_stat,5,5,1,0,0,77,, 4,rss_stat,6,6,1,300,0,77,, 5,gpu_frequency,,,,,,,0,400 6,gpu_frequency,,,,,,,1,500 > a.csv
$ ask() { tk-sql --perfetto -c "$1" a.csv | sed '1d; s/,a.csv$//' | xargs; }
$ ask 'select upid, value from counter c join process_counter_track t on t.id = c.track_id'
$ ask 'select gpu_id, value from counter c join gpu_counter_track t on t.id = c.track_id'
5,100 5,200
0,400 1,500

## events and their arguments, in any order
$ ask() { tk-sql --perfetto -c "$1" $DATA/board.dat | sed '1d; s/,[^,]*$//'; }
$ ask "select count(*), sum(extract_arg(arg_set_id, 'next_pid')) from ftrace_event where name = 'sched_switch'" > a
$ ask "select count(*), sum(extract_arg(arg_set_id, 'next_pid')) from (select * from ftrace_event where name = 'sched_switch' order by ts % 7 limit 1e9)" | cmp - a
$ ask "select count(*), sum(int_value) from ftrace_event join args using (arg_set_id) where key = 'next_pid'" | cmp - a
$ tk-sql -c 'select count(*), sum(next_pid) from sched_switch' $DATA/board.dat | sed '1d; s/,[^,]*$//' | cmp - a && cut -d, -f1 a
3255

## logs, frames and track events
$ printf '%s\n' '_ts,_event,_pid,_tgid,prio,tag,msg,start,dur,kind,token,layer,jank_type,ph,name,track,track_name,a_b' \
$     '5,log,8,7,4,t,hello,,,,,,,,,,,' '6,track_event,8,7,,,,,,,,,,B,work,1,,42' '7,track_event,8,7,,,,,,,,,,E,,1,,' \
$     '9,frame,,7,,,,2,7,actual,11,top,None,,,,,' '9,frame,,7,,,,3,6,expected,11,top,,,,,,' > a.csv
$ ask() { tk-sql --perfetto -c "$1" a.csv | sed '1d; s/,a.csv$//'; }
$ ask 'select ts, tid, pid, prio, msg from android_logs join thread using (utid) join process using (upid)'
$ ask "select ts, dur, surface_frame_token, upid, jank_type, jank_severity_type, jank_tag, extract_arg(arg_set_id, 'Layer name') from actual_frame_timeline_slice"
$ ask 'select ts, name from expected_frame_timeline_slice'
$ ask "select ts, dur, extract_arg(arg_set_id, 'debug.a.b'), (select group_concat(key) from args a where a.arg_set_id = s.arg_set_id) from slice s where name = 'work'"
5,8,7,4,hello
2,7,11,7,None,None,No Jank,top
3,11
6,1,42,debug.a_b

## the language
$ waits 1 > a
$ ask() { tk-sql --perfetto -c "$1" a | sed '1d; s/,a$//'; }
$ ask 'create perfetto table t(x INT) as select 1 as x; create or replace perfetto table t as select 2 as x;
$     create perfetto index i on t(x); create or replace perfetto index i on t(x); drop perfetto index i on t; create perfetto index j on sched(ts);
$     create perfetto view v(y STRING) as select x || "a" as y from t; select * from v'
$ ask "select str_split('a::b::c', '::', 1), str_split('a', ',', 1), 'DrawFrame' regexp '^Dr(a|b)w', 'x' regexp 'y', null regexp 'x'"
$ ask 'include perfetto module time.conversion; select time_from_ms(3), time_to_us(2999), percentile(column1, 25) from (values (1), (2))'
$ ask 'create perfetto function twice(x LONG) returns LONG as select 2 * $x;
$     create perfetto function two(x LONG) returns table(v LONG) as values ($x), (twice($x));
$     select sum(b.v) from two(1) a, two(a.v) b'
2a
b,,1,0,
3000000,2,1.25
9

## regexp refuses a string on which it could take quadratic time
$ waits 1 > a
$ for size in 4096 4097; do tk-sql --perfetto -c "select printf('%.${size}c', 'a') regexp 'a.*z'" a 2>&1 | grep -o -e '^0' -e 'limit of 4096 bytes'; done
0
limit of 4096 bytes

## what is not offered is refused by name
$ waits 1 > a
$ for q in 'include perfetto module android.startup.startups' 'create perfetto macro m() returns Expr as 1' 'select * from sched_switch' \
$     'select * from thred' 'create virtual table j using span_join(sched partitioned cpu, thread)' 'create virtual table j using span_join(sched, sched)' \
$     'create perfetto function f() returns LONG as select $y'; do tk-sql --perfetto -c "$q" a 2>&1 | cut -d';' -f1; done
$ for q in 'select * from thread' 'select utid from thread_state' 'include perfetto module slices.with_context'; do tk-sql -c "$q" a 2>&1 | grep -c -e --perfetto; done | xargs
tk-sql: there is no module android.startup.startups
tk-sql: CREATE PERFETTO makes a TABLE, VIEW, INDEX or FUNCTION here, and no macro
tk-sql: no such table: sched_switch
tk-sql: no such table: thred
tk-sql: thread has no column ts to join by
tk-sql: both sched and sched have the column id
tk-sql: f has no argument $y
1 1 1

## a trace that would give wrong tables fails, and the others are answered
$ waits 1 > a; tk-read a a > two.tk
$ tk-sql --perfetto -c 'select count(*) from thread join slice' a two.tk 2> err; echo $?; grep -c 'second trace' err
count(*),trace_file_path
0,a
1
1

## the shell keeps modules and tables, and lists them
$ waits 3 > a
$ tk-sql --perfetto a << 'EOF' | awk '{ print $1 }' | grep -x '[0-9]*\|sched_with.*\|mine\|end_ts\|latency' | xargs
$ INCLUDE PERFETTO MODULE sched.with_context;
$ CREATE PERFETTO TABLE mine AS
$ SELECT * FROM sched_with_thread_process;
$ select max(dur) from mine where thread_name = 't7'
$ tables
$ schema trace_bounds
$ EOF
10000 sched_with_thread_process mine end_ts

## a span join of many rows is not quadratic
$ waits 1 > a
$ tk-sql --perfetto -c 'create table l as with recursive n(i) as (select 0 union all select i + 1 from n where i < 40000) select 10 * i as ts, 6 as dur, 1 as a from n;
$     create view r as select ts + 4 as ts, dur, 2 as b from l; create virtual table j using span_outer_join(l, r);
$     select count(*), sum(dur), sum(dur * a * b) from j' a | sed 1d
120003,400010,160004,a

## the tables that the manual says are not offered
$ waits 1 > a; for t in flow cpu stats; do tk-sql --perfetto -c "select * from $t" a 2>&1 | cut -d';' -f1; done
tk-sql: no such table: flow
tk-sql: no such table: cpu
tk-sql: no such table: stats
