tk-stats.

## a real trace
$ tk-read "$DATA/board.dat" | tk-latency > l.tk
$ tk-stats 'count,sum(latency),p50(latency),p99(latency),worst=max(latency)' l.tk | tk-print --csv
$ tk-stats -g kind 'count, mean(latency), p99.9(latency), first(_ts), distinct(_cpu)' l.tk | tk-print
count,sum_latency,p50_latency,p99_latency,worst
1895,2221026054,185483,17204835,34957772
kind    count  mean_latency  p99_9_latency      first__ts  distinct__cpu
wakeup   1895       1.172ms        28.58ms  15.013155367s              4

## a row for each event, and for each trace
$ story '0 b x=1' '1 a x=2' '2 b x=3' > one; story '0 a x=5' > two
$ tk-read one two | tk-stats -g _event count | tk-print --csv
$ tk-read one two | tk-stats -g _trace 'sum(x)' | tk-print --csv
$ tk-read one | tk-stats count | cells _trace,count
_event,count
a,2
b,2
_trace,sum_x
one,6
two,5
one,3

## without -g there is always a row, and with it the columns are declared
$ story '0 switch 0 R 7' '5 wakeup 8' | tk-read | tk-latency > none.tk
$ tk-stats 'count,max(latency),sum(latency),p50(latency)' none.tk | tk-print --csv
$ tk-stats --every 1s count none.tk | tk-print --csv
$ tk-stats -g comm count none.tk | tk-print --csv -f comm,count
count,max_latency,sum_latency,p50_latency
0,,,
_ts,start,dur,count
,,,0
comm,count

## integer sums are exact or refused
$ sum() { printf '%s\n' x "$@" | tk-read --format csv | tk-stats 'sum(x)' 2> error | cells sum_x; cat error; }
$ sum 9007199254740993 2
$ sum 9223372036854775807 9223372036854775807
$ sum 18446744073709551615 5 -9223372036854775808 -9223372036854775808 -9223372036854775807
$ sum 18446744073709551615 1 | tail -n 1
$ sum -9223372036854775808 -1 | tail -n 1
9007199254740995
18446744073709551614
-9223372036854775803
tk-stats: the sum of x does not fit in 64 bits; ask for its mean, or scale it down first with tk-select -s
tk-stats: the sum of x does not fit in 64 bits; ask for its mean, or scale it down first with tk-select -s

## absent keys make a group; absent values and text are told
$ story '0 a k=1 x=4' '1 b x=2.5' '2 c k=1' '3 a k=1 x=no' lost | tk-read -q |
$   tk-stats -g k 'count,count(x),sum(x)' 2> warnings | tk-print --csv; cat warnings
k,count,count_x,sum_x
,1,1,2.5
1,3,2,4
tk-stats: warning: values left out because the record lacks the field: 1 (first at field x)
tk-stats: warning: values left out because they are not numbers: 1 (first at field x)

## an interval that ends on a boundary belongs to the period before it
$ printf '%s\n' _ts,start,dur 5,0,5 10,10,0 10,5,5 11,10,1 40,30,10 | tk-read --format csv |
$   tk-stats --every 10ns 'n=count,total=sum(dur)' | tk-print --csv
_ts,start,dur,n,total
10,5,5,2,10
20,10,10,2,1
40,30,10,1,10

## periods: tiny, before zero, and afresh in each trace
$ printf '%s\n' _ts,x -1,1 0,1 9000000000000,1 > a.csv
$ tk-read --format csv a.csv | tk-stats --every 1ns count | cells start | xargs
$ story '50 a' > one; story '0 a' '1 a' > two
$ tk-read one two | tk-stats --every 10us count | cells _trace,start,count
-1 0 9000000000000
one,1000050000,1
two,1000000000,2

## time that steps back into a finished period
$ story '5 a' '3 a' '25 a' '8 a' '26 a' > back
$ tk-read -q back | tk-stats --every 10us count 2>&1 > /dev/null; echo $?
$ cat back | tk-read -q | tk-stats --every 10us count 2> errors > rows.tk; echo $?; cut -c1-70 errors
$ cells count < rows.tk | xargs
tk-stats: time steps back to 1.000008000s in back, into a period of --every that is finished; put 'tk-sort _ts' before this stage
1
1
tk-stats: warning: time steps back to 1.000008000s in -, into a period
tk-stats: the rows of --every lack 1 of the records, as time stepped b
2 2 tk-print failed

## live input gets a period's row once time has passed it
$ mkfifo in out
$ tk-read -e a < in | tk-stats --every 10us count | tk-print --csv -f start,count > out &
$ exec 3> in 4< out
$ story '0 a' '5 a' '15 other' >&3
$ timeout 20 head -n 2 <&4
$ exec 3>&-; wait
start,count
1000000000,2

## wrong aggregates
$ for list in 'avg(x)' 'p101(x)' sum 'max(x' 'sum(a+b)' count,count; do tk-stats "$list" 2>&1 | head -n 1; done
$ tk-stats --every 1s 'dur=sum(dur)' > out; echo $?
$ story '0 a size=1' | tk-read | tk-stats 'max(sise)' 2>&1 > /dev/null
tk-stats: avg(x): 'avg' is not an aggregate; did you mean mean?
tk-stats: p101(x): 'p101' is not a percentile: those run from p0 to p100, as in p99.9, with at most seven decimal places
tk-stats: sum needs a field, as in sum(latency)
tk-stats: max(x: it should end with ')'; aggregates are separated by commas
tk-stats: sum(a+b): an aggregate takes one field; compute it first with tk-select -s
tk-stats: two columns would be called count; put NAME= before the aggregate
2
tk-stats: no record has the field 'sise'; did you mean size?

## the first and last period are as long as the trace has them, whichever records remain
$ story '3 other' '5 a' '15 a' '21 a' '24 other' > t
$ tk-read -e a t | tk-stats --every 10us count | cells start,dur | xargs
$ tk-read -e a t | tk-hist --records --count --every 10us _event | cells start,dur | xargs
$ tk-read -e a t | tk-stats --every 10us count | tk-stats --every 20us 'sum(dur)' | cells dur,sum_dur | xargs
1000003000,7000 1000010000,10000 1000020000,4000
1000003000,7000 1000010000,10000 1000020000,4000
17000,17000 4000,4000

## an event's own start and dur do not make it an interval
$ story '0 a' '10 a start=5 dur=3' '12 a' | tk-read | tk-stats --every 10us count | cells count | xargs
1 2

## a window clips its periods, and its lead-in is no data
$ story '1 switch 0 R 7' '2 wakeup 8' '15 a' '21 a' '30 switch 7 S 8' > t; tk-read --from 1.000004s --to 1.000022s t > w.tk
$ tk-stats --every 10us count w.tk | cells start,dur,count | xargs; tk-stats count w.tk | cells count
$ tk-hist --count --records _event w.tk | cells _event,count
$ for how in '' --json --csv '--folded _event' '--split d'; do tk-print $how w.tk; done | grep -c sched; ls d
$ tk-plot _ts w.tk | head -n 1
1000010000,10000,1 1000020000,2000,1
2
a,2
0
a.csv
_ts: 2 values, max 1.000021000s at 1.000021000s

## a summary passes on what its input lacks, so a check that could not be made fails
$ story '0 a x=1' '5 b x=2' > t
$ for summary in 'tk-stats count' 'tk-stats --every 1s count' 'tk-hist --records --count _event'; do
$   tk-read -q --from 5s t | $summary | tk-select --fail 'count > 1' > out; echo $? $(tk-read -e a t | $summary | tk-info | grep -ci 'left out')
$ done | uniq
1 1

## ticks stay ticks, and do not mix with nanoseconds
$ printf 'a-5 [000] %s: e: n=1\n' 3000000 3002000 3005000 > ticks; story '0 e n=1' '7 e n=1' > ns
$ tk-read ticks | tk-join --pair e,e > t.tk; tk-read ns | tk-join --pair e,e > n.tk
$ tk-stats --every 4000 'sum(dur)' t.tk | tk-print; tk-hist dur t.tk | sed -n '1p;$p'; tk-plot dur t.tk | head -n 1
$ tk-print --csv t.tk | tk-read | tk-print -f dur | xargs
$ for how in 'tk-stats max(dur)' 'tk-hist dur' 'tk-plot begin_n' 'tk-print --seconds' 'tk-print --seconds --csv'; do
$   $how n.tk t.tk 2>&1 > /dev/null | grep -c -- --clock-rate
$ done | xargs
    _ts    start        dur    sum_dur
3004000  3000000  4000ticks  2000ticks
3005000  3004000  1000ticks  3000ticks
dur: 2 values, min 2000ticks, mean 2500ticks
  max    3000ticks  3005000  a-5
dur: 2 values, max 3000ticks at 3005000
dur 2000ticks 3000ticks
1 1 1 1 1
