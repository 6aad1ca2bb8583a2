CTF. Random fields, merging, losses, damage and the workers are in formats/test_ctf_*.py.

## an LTTng session: contexts are flattened and fill the envelope
$ tk-read -e demo:sample $DATA/ctf-ust | cells _ts,_cpu,_pid,_tgid,_comm,vtid,s64,u64,port,f32,arr3,tag,state | head -1
1798215823676868022,2,272,264,executor-0,272,-9223372036854775808,18446744073709551615,8000,-3,-3,abcdefgh,FAILED

## a window, counted from the first event of any kind
$ tk-read --relative --from 31ms --to 32ms -e demo:sample $DATA/ctf-ust | cells _ts
31339080

## LTTng's discarded events
$ tar xf $DATA/ctf-lost.tar.xz
$ tk-read -e _lost ctf-lost 2> errors | summary count; grep -c 'lost 4288 events in 33 gaps' errors
33 4288 964
1

## waits in an LTTng kernel trace
$ tar xf $DATA/ctf-kernel.tar.xz
$ for jobs in 1 3; do tk-read -j $jobs ctf-kernel | tk-latency | summary latency; done
$ tk-read -e sched_switch ctf-kernel | cells prev_state | sort | uniq -c | xargs
2178 3182486953 42599403
2178 3182486953 42599403
39 D 468 I 1485 R 123 R+ 1614 S 16 X 41 Z

## no clock, no packets; nesting, variants and enumerations
$ mkdir t; cat > t/metadata << 'END'
$ /* CTF 1.8 */
$ typealias integer { size = 8; } := u8;
$ trace { major = 1; minor = 8; byte_order = le; };
$ event { name = "e"; fields := struct {
$     enum : u8 { number, word, none } id;
$     variant <id> { u8 number; struct { string text; } word; struct { } none; } v;
$     struct { u8 x; struct { u8 y; } in; } out;
$     struct { u8 x; enum : u8 { on = 1, both = 1 ... 2 } mode; } points[2];
$     u8 grid[2][2];
$     integer { size = 3; align = 1; } low; integer { size = 5; align = 1; signed = 1; } high;
$ }; };
$ END
$ printf '\0\7\1\2\3\1\4\2\5\6\7\10\375' > t/a
$ printf '\1hi\0\1\2\3\0\4\2\5\6\7\10\1' > t/b
$ tk-read t | tk-print --csv -f _event,id,v_number,v_word_text,out_x,out_in_y,points_x,points_mode,grid,low,high
$ tk-read t | tk-print --json | grep -c _ts
_event,id,v_number,v_word_text,out_x,out_in_y,points_x,points_mode,grid,low,high
e,number,7,,1,2,{3 4},{1 both},{5 6 7 8},5,-1
e,word,,hi,1,2,{3 4},{0 both},{5 6 7 8},1,0
0

## on a clash the payload keeps the name, and never fills the envelope
$ mkdir t; cat > t/metadata << 'END'
$ /* CTF 1.8 */
$ typealias integer { size = 8; } := u8;
$ trace { major = 1; minor = 8; byte_order = le; };
$ stream {
$     packet.context := struct { u8 cpu_id; u8 uuid; u8 x; };
$     event.context := struct { u8 vtid; u8 tid; u8 x; };
$ };
$ event { name = "_lost"; context := struct { u8 x; }; fields := struct {
$     u8 tid; u8 pid; u8 x; u8 __cpu; u8 a_b; struct { u8 b; } a; u8 uuid;
$ }; };
$ END
$ printf '\1\2\3\4\5\6\7\10\11\12\13\14\15\16' > t/a
$ tk-read t | tk-print --json | tr -d '"{} ' | tr , '\n' | sort | xargs
_cpu:1 _cpu_:11 _event:_lost_ _pid:5 _trace:t a_b:12 a_b_:13 cpu_id:1 ctx_ctx_ctx_x:3 ctx_ctx_x:6 ctx_tid:5 ctx_x:7 pid:9 tid:8 uuid:14 vtid:4 x:10

## perf's envelope is in the payload, and -1 is no task
$ mkdir t; cat > t/metadata << 'END'
$ /* CTF 1.8 */
$ typealias integer { size = 8; signed = 1; } := s8;
$ trace { major = 1; minor = 8; byte_order = le; };
$ event { name = "sched:sched_wakeup"; fields := struct {
$     s8 perf_tid; s8 perf_pid; s8 perf_cpu; s8 common_flags; s8 common_preempt_count; s8 pid;
$ }; };
$ END
$ printf '\7\6\2\15\3\11\377\377\3\0\21\11' > t/perf_stream_0
$ tk-read t | cells _cpu,_pid,_tgid,_context,_irqs_off,_preempt_count,perf_tid,pid
2,7,6,hardirq,1,3,7,9
3,,,task,0,1,-1,9

## a file of a trace is not the trace
$ cp $DATA/ctf-ust/ust/uid/0/64-bit/metadata .; cp $DATA/ctf-ust/ust/uid/0/64-bit/*_0 events
$ echo '/* CTF 1.8 */' > plain
$ for file in metadata events plain; do tk-read $file 2>&1 > out; echo $?; done
tk-read: metadata: a ctf trace is a folder; name that
1
tk-read: events: a ctf trace is a folder; name that
1
tk-read: plain: a ctf trace is a folder; name that
1

## folders that cannot be read
$ mkdir empty bad cut; echo 'nonsense {' > bad/metadata; printf '\036{"type": "preamble", "ver' > cut/metadata
$ for folder in empty bad cut; do
$     tk-read $folder 2>&1 > out | sed "s|$(pwd -P)/||g; s/2 2\.[0-9]*/2/; s/, and reads no CTF 2//"
$ done
tk-read: empty: a folder with no CTF trace in or below it (no file is called 'metadata'); for other formats, name the files
tk-read: bad: libbabeltrace2 cannot parse bad/metadata; tk's own decoder stopped at bad/metadata: line 1
tk-read: cut: libbabeltrace2 cannot parse cut/metadata; tk's own decoder stopped at cut/metadata: JSON that is cut short or damaged after offset 1

## events of no size, on which libbabeltrace2 2.0 would go on for ever
$ mkdir t; echo x > t/a
$ echo '/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; }; event { name = e; };' > t/metadata
$ tk-read t > out 2> errors; echo $?; grep -o 'cannot read on in the stream' errors
1
cannot read on in the stream

## tk-read copied without its worker
$ mkdir bin; cp $BUILD/bin/tk-read bin/; cp -r $DATA/ctf-ust t
$ bin/tk-read t | tk-stats count | cells count
$ bin/tk-read --format babeltrace t 2>&1 > out | sed "s|$(pwd -P)/||"
1750
tk-read: t: cannot start libexec/tk/tk-ctf-worker, which decodes CTF: No such file or directory

## two CTF traces merged
$ cp -r $DATA/ctf-ust a; cp -r a b
$ tk-read --merge a b | cells _trace,_ts | sed -n '1,2p;$='
a,1798215823645528942
b,1798215823645528942
3500

## a stream file that is cut between packets, or missing, is told by its index
$ tar xf $DATA/ctf-kernel.tar.xz; chmod -R u+w ctf-kernel
$ try() { tk-read "$@" ctf-kernel 2>&1 > /dev/null | sed "s|$(pwd -P)/||"; }
$ try; truncate -s 262144 ctf-kernel/kernel/channel0_3; try; try --format babeltrace
$ tk-read ctf-kernel 2> /dev/null | tk-select --head 1 true > /dev/null; echo $?
$ truncate -s 20 ctf-kernel/kernel/index/channel0_3.idx; rm ctf-kernel/kernel/channel0_2; try
$ rm -r ctf-kernel/kernel/index; try
tk-read: ctf-kernel: ctf-kernel/kernel/channel0_3 is cut short at offset 262144 of the 315392 that its index lists; copy it again
tk-read: ctf-kernel: ctf-kernel/kernel/channel0_3 is cut short at offset 262144 of the 315392 that its index lists; copy it again
1
tk-read: ctf-kernel: the stream file ctf-kernel/kernel/channel0_2 is missing, though its index is there; copy the whole trace
tk-read: ctf-kernel: a stream file of CPU 2 is missing from ctf-kernel/kernel; copy the whole trace

## the gap that a cut leaves is not blamed on the recorder
$ tar xf $DATA/ctf-kernel.tar.xz; truncate -s -5000 "$(find ctf-kernel -type f -name '*_0' | head -1)"
$ tk-read ctf-kernel 2> err > out; echo $?; grep -c 'input lacks events in' err; grep -c 'recorder\|buffer' err
$ story '1 e a=1' lost '2 e a=1' > t; tk-read t none 2>&1 > out | grep -c 'recorder lost 40 .* larger buffer'
1
1
0
1
