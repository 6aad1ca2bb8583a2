The trace.dat reader on a real recording; formats/test_dat.py has the generated ones.

## a recording, from a file and from a pipe
$ tk-read "$DATA/board.dat" | cells _event | wc -l
$ cat "$DATA/board.dat" | tk-read | cells _ts,_event,_cpu,_comm,state | head -1
17830
15008287070,cpu_idle,0,<idle>,4294967295

## states, contexts and labels
$ tk-read -e sched_switch "$DATA/board.dat" | cells prev_state | sort | uniq -c | xargs
$ tk-read -e sched_waking "$DATA/board.dat" | cells _context | sort | uniq -c | xargs
$ tk-read -e softirq_raise "$DATA/board.dat" | cells vec,action,_irqs_off,_preempt_count | head -1
32 D 383 I 1268 R 92 R+ 1423 S 15 X 42 Z
713 hardirq 436 softirq 700 task
9,RCU,1,2

## the same events in the versions that trace-cmd converts it to
$ need trace-cmd
$ tk-read < "$DATA/board.dat" | tk-print --json > wanted
$ for version in 6 7; do
$   trace-cmd convert --file-version $version --compression none -i "$DATA/board.dat" -o $version.dat > log
$   tk-read < $version.dat | tk-print --json | cmp - wanted && echo same
$ done
same
same

## files that were joined with cat are refused
$ need trace-cmd
$ trace-cmd convert --file-version 6 -i "$DATA/board.dat" -o 6.dat > /dev/null 2>&1
$ for first in 6.dat "$DATA/board.dat"; do
$   cat "$first" 6.dat | tk-read 2> errors > /dev/null; echo $?
$   grep -c "another trace.dat begins at offset $(wc -c < "$first");" errors
$ done
1
1
1
1

## pages of zeros are a gap
$ need trace-cmd
$ trace-cmd convert --file-version 6 -i "$DATA/board.dat" -o 6.dat > /dev/null 2>&1
$ dd if=/dev/zero of=6.dat bs=4096 seek=$(($(wc -c < 6.dat) / 4096 - 20)) count=4 conv=notrunc
$ tk-read -e _lost 6.dat | cells _cpu; tk-read 6.dat | tk-latency | summary latency | cut -d' ' -f3
3
34957772
