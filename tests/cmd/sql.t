tk-sql with a query: tables, results, failures.

## rows come in the order given, whatever -j is
$ waits 1 2 3 > a; waits 50 > b; waits 7 9 > c
$ for j in 1 3; do tk-sql -j $j -c 'select count(*) as n, max(latency) from latency' c a b; done
n,max(latency),trace_file_path
2,9000,c
3,3000,a
1,50000,b
n,max(latency),trace_file_path
2,9000,c
3,3000,a
1,50000,b

## large results keep their order too
$ waits 1 > a; waits 2 > b
$ q='with recursive n(i) as (select 1 union all select i + 1 from n where i < 150000) select i from n'
$ tk-sql -j 2 -c "$q" a b | awk -F, 'NR > 1 && $1 != (NR - 2) % 150000 + 1 { print "bad" } { print $2 }' | uniq -c
$ tk-sql -c 'with recursive n(i) as (select 1 union all select i + 1 from n) select i from n' a b | head -2
      1 trace_file_path
 150000 a
 150000 b
i,trace_file_path
1,a

## each result is the table that its own tool gives
$ for t in sched_slice thread_state slice irq_slice; do
$     tk-read $DATA/board.dat | tk-spans | tk-select -e $t | cells start,dur > tool
$     tk-sql -c "select start, dur from $t" $DATA/board.dat | sed 1d | cut -d, -f1,2 | cmp - tool && test -s tool && echo $t
$ done
$ tk-read $DATA/board.dat | tk-latency --blame | cells _ts,pid,latency,culprit_pid > tool
$ tk-sql -c 'select _ts, pid, latency, culprit_pid from latency' $DATA/board.dat | sed 1d | cut -d, -f1-4 | cmp - tool && wc -l < tool
sched_slice
thread_state
slice
irq_slice
1895

## each trace is read once, so a pipe serves any number of statements
$ waits 4 6 | tk-sql -c 'create table t as select * from latency; select count(*), (select count(*) from sched_slice) from t'
count(*),(select count(*) from sched_slice),trace_file_path
2,4,-

## a query file, a list, and semicolons that end nothing
$ waits 4 > 'a b'; waits 5 > ./-c; printf '%s\n' 'a b' -c > list
$ printf "%s\n" '-- the first; comment' "create view v as select latency, ';' as s from latency;" 'select 1;' 'select * from v; /* done; */' > q.sql
$ tk-sql --query-file q.sql --file-list list
latency,s,trace_file_path
4000,;,a b
5000,;,'-c

## no trace sees another's tables
$ waits 1 2 > a; waits 3 > b
$ tk-sql -j 1 -c 'create table if not exists t(x); insert into t select latency from latency; select sum(x) as s, count(*) as n from t' a b
$ tk-sql -c "attach 'shared.db' as shared" a; echo $?; ls
s,n,trace_file_path
3000,2,a
3000,1,b
1
a
b

## events and fields that only some traces have
$ story '1 e x=1' '2 only z=3' > a; story '1 e y=two' > b
$ tk-sql -c 'select x, y, (select count(*) from only) as n from e' a b
$ tk-sql -c 'select * from only where 0' a b
x,y,n,trace_file_path
1,,1,a
,two,0,b
_ts,_cpu,_pid,_comm,_context,_irqs_off,_preempt_count,z,trace_file_path

## unknown names are errors that name the nearest, once
$ waits 1 > a; cp a b
$ tk-sql -c 'select * from sched_swich' a b 2>&1; echo $?
$ tk-sql -c 'select 1; select "next_cmm" from sched_switch' a b 2>&1; echo $?
$ tk-sql -c 'select * from latency where pid = :pid' a 2>&1; echo $?
tk-sql: no such table: sched_swich; did you mean sched_switch or sched_slice?
1
tk-sql: statement 2: no such column: next_cmm (a string takes single quotes); did you mean next_comm?
1
tk-sql: :pid is a parameter, and nothing gives it a value
1

## names and values stay text
$ printf '%s\n' '_event,"a"");drop--",select' "\"x\"\"; y\",'); drop table x;--,=1+1" > t.csv
$ tk-sql -c 'select * from "x""; y"' t.csv; tk-sql --verbatim -c 'select "select" from "x""; y"' t.csv
"a"");drop--",select,trace_file_path
'); drop table x;--,'=1+1,t.csv
select,trace_file_path
=1+1,t.csv

## names that differ only in case, or that a result has
$ story '1 e x=1 X=2' '2 E x=3' '3 latency x=4' > a; waits 9 >> a
$ tk-sql -c 'select e.x, e.x_2, b.x, c.x, latency from e, e_2 b, latency_2 c, latency' a 2> err; grep -c 'is the' err
x,X_2,x_2,x_3,latency,trace_file_path
1,2,3,4,9000,a
3

## result columns with awkward names
$ waits 1 > a
$ tk-sql -c "select 1 as trace_file_path, null as _trace, _event, x'41' as '' from sched_waking" a
$ tk-sql -c 'select 5 as _event' a 2>&1
trace_file_path_2,_trace,_event,,trace_file_path
1,,sched_waking,A,a
tk-sql: a column called _event must hold text; give it another name with AS

## arrays are JSON and columns
$ story '1 e load={1 2 30}' > a
$ tk-sql -c "select load, load2, (select sum(value) from json_each(load)) as total from e" a
load,load2,total,trace_file_path
"[1,2,30]",30,33,a

## a quoted number that meets a number is one, and a quoted time is refused
$ waits 500 2000 3000 > a
$ ask() { tk-sql -c "$1" a 2>&1 | tail -1; }
$ ask "select count(*) from (select 1 from latency group by _ts having max(latency) > '1000000')"
$ ask "select sum('1e6' < latency + 0), sum(+latency between '1' and '2000000'), sum(+latency in ('500000', '7')),
$     sum(case +latency when '500000' then 1 end) from latency"
$ ask "create view v as select max(latency) as m from latency; select count(*) from v where m = '3000000'"
$ ask "select substr('a07', 2) = '07', substr('a07', 2) = '7', 'b' > '1ms', 5 = '3d'"
$ ask "create table t(x); insert into t values (1); update t set x = '07' where x + 0 = '1'; select x from t"
$ ask "select count(*) from latency where latency > '1ms'"
$ for x in "latency > ('1ms')" "latency / '1ms'" "min(latency, '1ms')" "latency > 1ms"; do
$     ask "select $x from latency" | grep -c 'no units.* 1000000$'
$ done | xargs
$ tk-sql --perfetto -c 'select dur > "1ms" from sched' a 2>&1 | grep -c 'no units'
$ ask "select sum(max(latency, '1000000')), sum(latency > ('1e6')) from latency"
$ ask "select max(latency) < '1,000' from latency" | cut -d';' -f1
$ tk-sql -c "select max(latency) > '5' from latency" a | head -1
2,a
2,2,1,1,a
1,a
1,0,1,0,a
07,a
tk-sql: a: '1ms' is text, since SQL has no units; in nanoseconds it is 1000000
1 1 1 1
1
6000000,2,a
tk-sql: a: a number is compared with the text '1,000'
max(latency) > '5',trace_file_path

## values past 2^63 print, compare and sort as they are
$ story '1 e v=18446744073709551615' '2 e v=5' '3 e v=0x8000000000000001' '4 e v=0x7fffffffffffffff' '5 e v=-2' > a
$ ask() { tk-sql -c "$1" a | sed '1d; s/,a$//' | xargs; }
$ ask 'select v from e order by v'
$ ask 'select max(v), min(e.v), count(distinct v) from e'
$ ask "select sum(v > 100), sum(v < 0), sum(v between 6 and 0x8000000000000001), sum(v >= '9223372036854775809'), sum(v = 9223372036854775809) from e"
$ ask "create view w as select v as x from e; select printf('%x', x), x & 0xff, cast(x as integer), x from w order by x desc limit 1"
$ ask 'select count(*) from e a join e b on a.v < b.v'
$ ask 'select m from (select max(v) m from e group by _ts having max(v) > 5) order by m limit 1'
$ ask 'select max(distinct v), max((v)), max(coalesce(v, 0)), sum(v = (select max(v) from e)) from e'
$ ask 'select 7 union select v from e where v > 5 order by 1 desc'
$ ask 'create table t(b); insert into t select v from e; with w(c) as (select b from t) select max(c) from w'
$ ask 'create table t(b); insert into t values (0xffffffffffffffff); select b from t join e on v = b'
$ ask 'select sum(cast(v as integer) = 0xffffffffffffffff), sum(v + 1) filter (where v < 6) from e'
-2 5 9223372036854775807 9223372036854775809 18446744073709551615
18446744073709551615,-2,5
3,1,2,2,1
ffffffffffffffff,255,-1,18446744073709551615
10
9223372036854775807
18446744073709551615,18446744073709551615,18446744073709551615,1
18446744073709551615 9223372036854775809 9223372036854775807 7
18446744073709551615
18446744073709551615
1,5

## what SQL cannot compute with such values is refused
$ story '1 e v=18446744073709551615 n=1' > a
$ for x in 'sum(v) from e' 'v / 2 from e' '1 + e.v from e' 'max(v) - 1 from e' 'median(v) from e' 'coalesce(v, 0) >> 4 from e' 'abs(v) from e' \
$     'v < 1e19 from e' '-(select v from e)' 'avg(w) from (select v as w from e)' 'cast(v as real) from e' 'sum(n) from e group by v'; do
$     tk-sql -c "select $x" a 2>&1 | grep -c 'past 2^63'
$ done | xargs
1 1 1 1 1 1 1 1 1 1 1 0

## decimals in trace text are numbers, unless they are names
$ story '1 e t=45.5 u=n/a name=1.10' '2 e t=100.5 u=9.5 name=1.9' '3 e t=9.5 u=10.5 name=1.9' > a
$ tk-sql -c "select max(t) as t, sum(t > 50) as n, min(u) as u, min(name) as name from e" a
t,n,u,name,trace_file_path
100.5,1,9.5,1.10,a

## -o replaces no input
$ waits 1 > a; echo a > list; echo 'select 1' > q.sql; cksum a list q.sql > before
$ for out in a list q.sql; do tk-sql --query-file q.sql --file-list list -o $out; echo $?; done | xargs
$ tk-sql a -o q.sql < q.sql; tk-read a | tk-sql -c 'select 1' -o a; cksum a list q.sql | cmp - before
2 2 2

## the culprit is there for any query that reads it, in whatever order they come
$ printf '%s\n' 'select count(*) from latency' 'select count(CULPRIT_pid) > 0 from latency' | tk-sql $DATA/board.dat | awk '/board/ { print $1 }' | xargs
$ tk-sql -c 'select l.* from latency l limit 1' $DATA/board.dat | grep -c softirq_time
1895 1
1

## advice on intervals, colons and changes
$ waits 1 > a
$ for q in 'select ts from slice' 'select * from a:b' 'delete from latency' 'select l.latncy from latency l'; do tk-sql -c "$q" a 2>&1 | sed 's/.*; //; s/ (.*//'; done
an interval begins at start and lasts dur
put a name that has a colon in double quotes
make a copy with CREATE TABLE ... AS SELECT
did you mean latency?

## a trace with no wakeups has no waits and is named; if all are so, it is an error
$ waits 1 > a; story '1 switch 5 S 7' > b
$ tk-sql -c 'select count(*) as n from latency' a b 2> err; echo $?; cut -d';' -f1 err
$ tk-sql -c 'select count(*) as n from latency' b 2> err; echo $?; cut -d';' -f1 err
n,trace_file_path
1,a
0,b
0
tk-sql: warning: latency is empty in 1 of 2 traces: b has no sched_waking or sched_wakeup events
1
tk-sql: no trace has the table latency: b has no sched_waking or sched_wakeup events

## a window's tables leave out its lead-in, and its analyses have it
$ tk-read --from 15.25s --to 15.3s $DATA/board.dat -o w.tk
$ tk-sql -c 'select count(*), max(latency), (select min(_ts) >= 15.25e9 from sched_switch) from latency' w.tk | sed 1d
$ tk-sql --perfetto -c "select max(dur), count(*) = count(name) from thread_state left join thread using (utid) where state = 'R' and ts + dur > 15.25e9" w.tk | sed 1d
5,34957772,1,w.tk
34957772,1,w.tk

## what a filtered stream does not determine fails that trace
$ tk-read $DATA/board.dat | tk-select -e 'sched_*' '_cpu == 0' -o t.tk
$ for mode in '' --perfetto; do for table in thread_state sched_slice; do tk-sql -q $mode -c "select count(*) from $table" t.tk > out; echo $?; done; done | xargs
$ tk-sql -c 'select count(*) from latency' t.tk $DATA/board.dat > out; echo $?; wc -l < out
$ tk-read $DATA/board.dat | tk-sort -r _ts | tk-sql --perfetto -c 'select count(*) from slice' 2>&1 | grep -c 'filter in SQL'
1 0 1 0
1
2
1

## --open reaches the analyses
$ { waits 5000; story '6000 waking 8' '6010 e'; } > a
$ for open in '' --open; do tk-sql $open -c 'select count(*), (select count(*) from sched_slice) from latency' a | sed 1d; done
1,2,a
2,3,a

## ticks stay ticks
$ printf '%s\n' _ts,_event,x,_clock 5000,e,1,ticks > ticks.csv; printf '%s\n' _ts,_event,x 5000,e,1 > ns.csv
$ tk-sql --stream -c 'select max(_ts) as t from e' ticks.csv | tk-print -f t
$ tk-sql -c 'select 1' ticks.csv ns.csv 2>&1 | grep -c clock-rate; tk-sql --perfetto -c 'select 1' ticks.csv 2>&1 | grep -c clock-rate
   t
5000
1
1

## a stored result is the table
$ waits 3 4 | tk-read | tk-latency --preempt -o l.tk; waits 3 > a
$ tk-sql -c 'select kind, count(*) as n from latency group by 1' l.tk a
kind,n,trace_file_path
preempt,2,l.tk
wakeup,2,l.tk
wakeup,1,a

## lost events are warned of, and are a table of their own
$ story '1 waking 7' lost '5 waking 8' > a
$ tk-sql -c 'select count, (select count(*) from sched_waking) as n from _lost' a 2> err; grep -c 'lost 40 events.*first in a' err
$ tk-sql -q -c 'select 1' a 2>&1 > /dev/null | wc -c
count,n,trace_file_path
40,2,a
1
0

## warnings from many traces are summed up
$ story '1 waking 7' lost '5 waking 8' > a
$ yes a | head -30 | tk-sql --file-list - -c 'select 1' 2>&1 > /dev/null | tail -2 | cut -d'(' -f1
tk-sql: warning: 20 more traces have warnings, which tk-read gives; totals follow
tk-sql: warning: the recorder lost 1200 events in 30 gaps 

## broken traces are named, and the others answered
$ waits 1 > a; head -c 5000 $DATA/board.dat > cut.dat
$ tk-sql -c 'select count(*) as n from latency' cut.dat a missing 2> err; echo $?; cut -d: -f2 err
$ tk-sql -c 'select 1' -o out a missing; echo $?; test -e out || echo no file
$ tk-sql -c 'select 1' missing; echo $?
n,trace_file_path
1,a
1
 cut.dat
 missing
 2 of 3 traces could not be answered
1
no file
1

## a reader that crashes is a broken trace
$ mkdir bin; cp "$(command -v tk-sql)" bin; waits 1 > a
$ bin/tk-sql -c 'select 1' a 2>&1 | grep -c 'cannot run .*/bin/tk-read'
$ printf '#!/bin/sh\n[ "$3" = a ] || kill -KILL $$\nexec "%s" "$@"\n' "$(command -v tk-read)" > bin/tk-read; chmod +x bin/tk-read
$ bin/tk-sql -c 'select 1' b a 2> err; head -1 err
1
1,trace_file_path
1,a
tk-sql: b: tk-read died while reading it: Killed

## a query that fails on one trace leaves none of its rows
$ waits 1 2 > a; waits 3 > b
$ tk-sql -c 'select iif(latency = 2000, abs(-9223372036854775807 - 1 + 0 * latency), latency) as x from latency' a b 2> err; echo $?; head -1 err | cut -d: -f1,2
x,trace_file_path
3000,b
1
tk-sql: a

## percentiles
$ waits 10 50 20 40 30 60 > a
$ tk-sql -c 'select percentile(latency, 0) a, percentile(latency, 30) b, median(latency) c, percentile(-latency / 1e5, 90) d, percentile(null, 5) e from latency' a
$ for p in 'latency, 101' 'comm, 50' 'latency, rowid' 'latency, 0.99'; do tk-sql -c "select percentile($p) from latency" a 2>&1 > /dev/null; done
a,b,c,d,e,trace_file_path
10000,30000,30000,-0.2,,a
tk-sql: a: percentile(X, P) takes a P from 0 to 100, such as 99.9
tk-sql: a: a percentile is of numbers, and 't7' is text
tk-sql: a: percentile(X, P) takes the same P for all rows
tk-sql: warning: percentile(X, P) takes a percentage: the 99th is 99, not 0.99

## a percentile stays exact past what it holds in memory
$ waits 1 > a
$ tk-sql -c 'with recursive n(i) as (select 0 union all select i + 1 from n where i < 1100000) select percentile(1100000 - i, 7) as p from n' a
p,trace_file_path
77000,a

## --stream keeps units only where they are certain, and passes a failure on
$ waits 2500 > a
$ tk-sql --stream -c 'select latency, max(latency), latency / 1000 as us, max(latency) / max(dur) as one from latency' a | tk-print
$ tk-sql --stream -c 'select max(latency) from (select latency / 1000 as latency from latency)' a | tk-print
$ tk-sql --stream -c 'create table t as select latency / 1000 as latency from latency; select max(latency) from t' a | tk-print
$ tk-sql --stream -c 'select avg(worst) as mean, percentile(worst, 9) p from (select max(l.latency) worst from latency l)' a | tk-print
$ tk-sql --stream -c 'select 1 as x' a | cells _event,_trace,x
$ tk-sql --stream -c 'select 1' a missing | tk-print > /dev/null; echo $?
latency  max(latency)    us  one  trace_file_path
  2.5ms         2.5ms  2500    1  a
max(latency)  trace_file_path
        2500  a
max(latency)  trace_file_path
        2500  a
 mean      p  trace_file_path
2.5ms  2.5ms  a
row,a,1
1

## more traces than descriptors
$ waits 1 > a; ulimit -n 40
$ yes a | head -100 | tk-sql -j 2 --file-list - -c 'select count(*) from latency' | sed 1d | uniq -c
    100 1,a

## nothing is left in TMPDIR, even after SIGKILL
$ mkdir tmp; mkfifo commands answers
$ TMPDIR=$PWD/tmp tk-sql $DATA/board.dat < commands > answers &
$ exec 3> commands 4< answers; echo 'select count(*) from latency' >&3; read -r line <&4
$ ls -l /proc/$!/fd | grep -c "$PWD/tmp/.*deleted"; kill -KILL $!; wait; ls -A tmp | wc -l
1
0

## no room for the streams
$ TMPDIR=/nonexistent tk-sql -c 'select 1' $DATA/board.dat 2>&1 | grep -c TMPDIR
$ (ulimit -f 64; tk-sql -c 'select 1' $DATA/board.dat 2>&1; echo $?) | sed 's/.*set TMPDIR.*/says so/'
1
says so
tk-sql: no trace could be read
1

## wrong usage
$ for options in '' '-c ; a' '-c x --query-file q a' '--stream a' '-' '--query-file - --file-list -'; do tk-sql $options > out; echo $?; done | xargs
2 2 2 2 2 2

## joins that would take many minutes if they were quadratic
$ { echo _ts,_event,k; seq 60000 | awk '{ print $1 ",e," $1 % 3 }'; } > t.csv
$ tk-sql -c 'select (select count(*) from e a join e b on b._ts = a._ts + 1) as keys,
$     (select count(*) from e a join e b on b.k = a.k and b._ts between a._ts - 3 and a._ts) as within,
$     (select sum(_ts - (select max(_ts) from e b where b.k = a.k and b._ts < a._ts)) from e a) as latest' t.csv
keys,within,latest,trace_file_path
59999,119997,179991,t.csv

## so would joins on intervals, even with one that spans all the others
$ { echo _ts,_event,start,dur; seq 60000 | awk '{ print $1 * 10 ",i," $1 * 10 - 4 ",4" }'; echo 600001,i,0,600001; } > t.csv
$ tk-sql -c 'select (select count(*) from i a join i b on a.start < b._ts and b.start < a._ts) as ends,
$     (select count(*) from i a join i b on a.start < b.start + b.dur and b.start < a.start + a.dur) as sums,
$     (with v as (select start as s, dur as d from i) select count(*) from i join v on _ts - 1 between s and s + d) as viewed,
$     (select count(b.dur) from i a left join i b on a._ts - 1 between b.start and b.start + b.dur) as around' t.csv
ends,sums,viewed,around,trace_file_path
180001,180001,120002,120002,t.csv

## what is added to a query for the sake of such joins leaves its meaning alone
$ printf '%s\n' _event,start,dur i,1,2 > t.csv
$ tk-sql -c 'select count(*) from i where 3 between 0 and dur + 1 between start and start + dur' t.csv | sed 1d
1,t.csv

## too many tables
$ events() { echo _event,x; seq "$@" | sed 's/.*/e&,1/'; }
$ events 10000 > a.csv; events 10001 20000 > b.csv
$ tk-sql -c 'select count(*) from e9999' a.csv; tk-sql -c 'select 1' a.csv b.csv 2>&1
count(*),trace_file_path
1,a.csv
tk-sql: more than the limit of 20000 tables; keep fewer events with tk-read -e

## the rows of a CSV file that lie before the window take no units away
$ printf '_ts,_event,start,dur\n1000000000,e,999000000,1000000\n3000000000,e,2998000000,2000000\n' > m.csv
$ tk-read --from 2s m.csv | tk-sql --stream -c 'select start, dur from e' | tk-print --csv --seconds -f start,dur
start,dur
2.998000000,0.002000000

## a query in place of a trace
$ waits 1 > a; cp a 'select few'; echo 'select 1' > q.sql
$ tk-sql 'SELECT count(*) from latency' a 2> err; echo $?; head -1 err; tk-sql --perfetto -q q.sql a 2>&1 | head -1
$ tk-sql 'select few' < q.sql | grep -c 'select few'
2
tk-sql: the operands are traces; put -c before the SQL
tk-sql: q.sql would be read as a trace; to run it, write --query-file q.sql
1
