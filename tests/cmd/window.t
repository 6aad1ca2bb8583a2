Windows: --from and --to, and --before and --after.

## a window keeps the waits in progress, in both commands, also stored and cut again
$ tk-read $DATA/board.dat > b.tk
$ waits() { tk-latency | tk-select '!has(open)' | summary latency; }
$ tk-read --from 15.25s --to 15.3s $DATA/board.dat | waits
$ tk-select --from 15.25s --to 15.3s true b.tk | waits
$ tk-read --from 15.24s --to 16s b.tk -o w.tk; tk-read --from 15.25s --to 15.3s w.tk | waits
$ tk-read --relative --from 10ms --to 60ms w.tk | waits
5 47860171 34957772
5 47860171 34957772
5 47860171 34957772
5 47860171 34957772

## the lead-in is no data
$ tk-read --from 16s --to 16.1s $DATA/board.dat | cells _ts,_event > got
$ tk-read $DATA/board.dat | tk-select '_ts >= 16s && _ts < 16.1s' | cells _ts,_event | cmp - got && wc -l < got
$ tk-read --from 16s --to 16.1s $DATA/board.dat | tk-select --head 1 --fail '_ts < 16s' > out; echo $?
1123
0

## slices that reach into a window have their true depth, length and self time
$ mark() { for step; do story "${step%% *} tracing_mark_write ${step#* }"; done; }
$ mark '0 B|99|outer' '10 B|99|early' '30 E' '40 B|99|inner' '60 E' '100 E' | tk-read --from 1.00005s | tk-spans | cells name,depth,dur,self
inner,1,20000,20000
outer,0,100000,60000

## a window keeps each value that is in force, and open intervals end with it
$ story '0 cpu_frequency state=1 cpu_id=0' '10 cpu_frequency state=2 cpu_id=0' '90 work n=1' > t
$ tk-read -e cpu_frequency --from 1.00002s --to 1.00005s t | tk-join --pair cpu_frequency,cpu_frequency --open | cells begin_state,dur
2,40000

## a window clips a piece's self time with its length
$ story '0 switch 0 R 99' '10 tracing_mark_write B|99|a' '90 tracing_mark_write E' | tk-read | tk-spans -e slice --by-state |
$   tk-select --from 1.00002s --to 1.00005s | cells dur,self
30000,30000

## a check whose window misses the trace fails
$ tk-read $DATA/board.dat > b.tk
$ for window in '--from 1s --to 2s' '--from 99s' '--from 16s --to 16.000000001s'; do
$   tk-read $window b.tk | tk-latency | tk-stats 'worst=max(latency)' | tk-select --fail 'worst > 1s' > out; echo $?
$ done | xargs
1 1 0

## a small time needs a unit, and ticks take none
$ tk-read --from 15 $DATA/board.dat > out; echo $?
$ story '1 e a=1' | tk-read | tk-select --to 500 > out; echo $?
$ printf 'a-5 [000] %s: e: a=1\n' 3000 6000 9000 > ticks
$ tk-read --from 5000 ticks | cells _ts | xargs; tk-read --from 5us ticks 2>&1 > out | grep -c -- --clock-rate
$ tk-read --clock-rate 3000000000 --from 2us ticks | cells _ts | xargs
$ tk-read ticks | tk-read --clock-rate 3000000000 --relative | tk-select '_ts >= 1us' | cells _ts | xargs
2
2
6000 9000
1
2000 3000
1000 2000

## the records around each match; windows that touch are joined, and --head counts matches
$ { echo _ts,n; seq 0 10 200 | awk '{ print $1 "," $1 }'; } | tk-read > t.tk
$ around() { tk-select "$@" 'n == 30 || n == 70 || n == 150' t.tk > w.tk; cells n < w.tk | xargs; }
$ around --before 20ns --after 20ns; around --before 10ns; around --after 11ns --head 2
$ around --before 20ns --after 20ns > out; tk-stats --every 1s count w.tk | cells start,dur,count | xargs
$ tk-select --fail --before 1us 'n == 30' t.tk > out; echo $?
10 20 30 40 50 60 70 80 130 140 150 160
20 30 60 70 140 150
30 40 70 80
10,80,8 130,40,4
3

## an analysis finds true waits in such windows, and bridges none
$ tk-read $DATA/board.dat > b.tk; tk-latency b.tk | cells pid,_ts,latency | sort > all
$ tk-select --before 20ms --after 20ms '_event == "sched_process_exec"' b.tk | tk-latency | tk-select '!has(open)' |
$   cells pid,_ts,latency | sort > some
$ test $(wc -l < some) -gt 20 && comm -13 all some | wc -l
$ tk-latency --pass b.tk | tk-select --before 1ms --head 1 'latency > 30ms' | tk-latency | tk-select 'latency > 30ms' | cells latency
0
34957772

## on live input, the first match ends the pipeline once its window is whole
$ mkfifo in; tk-read in | tk-latency --pass | tk-select --before 10ms --after 1ms --head 1 'latency > 1ms' | cells _event > out &
$ exec 3> in; story '0 wakeup 6' '1 switch 0 R 6' '100000 wakeup 7' '105000 switch 6 S 7' '200000 wakeup 6' >&3
$ for try in $(seq 300); do test -s out && break; sleep 0.1; done; xargs < out; exec 3>&-; wait
sched_wakeup sched_switch latency

## a share of self time that a window leaves unknown is absent, and fails a sum
$ mark() { for step; do story "${step%% *} tracing_mark_write ${step#* }"; done; }
$ { story '0 waking 99' '0 switch 0 R 99'; mark '0 B|99|outer' '30 B|99|inner' '60 E' '100 E'; } | tk-read > t.tk
$ cut() { tk-spans -e slice "$@" t.tk | tk-select --from 1.00002s --to 1.00005s; }
$ cut | cells name,dur,self; cut | tk-stats 'sum(dur)' | cells sum_dur
$ cut | tk-stats 'sum(self)' 2>&1 > out | grep -c -- --by-state
$ for cure in --by-state '--cut 10us'; do cut $cure | tk-stats 'sum(self)' | cells sum_self; done
inner,20000,20000
outer,30000,
50000
1
30000
30000

## a window does not shorten the calls that end in it
$ printf '%s\n' _ts,_event,_pid,func,depth,start,dur 1000,funcgraph_entry,7,f,0,, 2000,funcgraph_entry,7,g,1,, \
$   4000,funcgraph_exit,7,g,1,2000,2000 9000,funcgraph_exit,7,f,0,1000,8000 | tk-read > t.tk
$ tk-select --from 5us true t.tk | tk-spans | cells name,dur,self
f,8000,6000

## the records around a match are found before -f drops their times, and need times in order
$ { echo _ts,n; seq 0 10 200 | awk '{ print $1 "," $1 }'; } | tk-read > t.tk
$ tk-select --before 20ns -f n --head 1 'n >= 70' t.tk | tk-print --csv | xargs
$ tk-select --before 20ns -f m true t.tk > out; echo $?
$ tk-sort -r n t.tk | tk-select --before 20ns 'n == 70' 2>&1 > out | grep -c 'order of time'
$ tk-select -f n true t.tk | tk-select --before 20ns 'n == 70' 2>&1 > out | grep -c 'no _ts'
n 50 60 70
1
1
1
