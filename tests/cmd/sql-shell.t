The shell of tk-sql, with piped commands. interactive/test_sql_terminal.py has it on a terminal.

## plain SQL is a table, and views last
$ waits 1 2 > a; waits 30 > b
$ tk-sql a b << 'EOF'
$ create view v as select latency from latency;
$ -- a comment
$
$ select count(*) as n, \
$     max(latency) from v
$ select * from v where 0
$ QUIT;
$ select 'never'
$ EOF
$ echo $?
n  max(latency)  trace_file_path
2          2000  a
1         30000  b
no rows
0

## the same query sees what has changed since
$ waits 1 > a
$ printf '%s\n' 'create table t(x)' 'insert into t values (1)' 'select sum(x) from t' 'select sum(x) from t' \
$     'insert into t values (1)' 'insert into t values (1); select nonsense' 'select sum(x) from t' | tk-sql a | awk '$2 == "a" { print $1 }' | xargs
$ printf 'select random()\nselect random()\n' | tk-sql a | grep ' a$' | sort -u | wc -l
1 1 2
2

## histograms name the trace at each percentile, in the column's unit
$ for i in 1 2 3 4 5; do waits ${i}000 > run$i; done
$ for verb in histogram vhistogram; do
$     echo "$verb select max(latency) from latency" | tk-sql run3 run1 run5 run2 run4 | grep -o '[0-9]ms .*run[0-9]' | sed 's/ .*run/ run/' | xargs
$ done
2ms run2 3ms run3 4ms run4 5ms run5 5ms run5 5ms run5 5ms run5
2ms run2 3ms run3 4ms run4 5ms run5 5ms run5 5ms run5 5ms run5

## count tallies the traces
$ waits 1 > a; waits 1 2 > b
$ echo "count select iif(count(*) > 1, 'many', 'one') from latency" | tk-sql a b a a | awk '$1 == "one" || $1 == "many" { print $1, $2 }'
one 3
many 1

## bad commands are explained, and the shell goes on
$ waits 1 > a; waits 1 2 > b
$ tk-sql a b 2>&1 << 'EOF' | cut -d';' -f1
$ histogram select latency from latency
$ count select 1, 2
$ histogram
$ histogram select null
$ histogram select 'x'
$ select (
$ schema latncy
$ select 42 as x
$ EOF
$ echo 'select (' | tk-sql a; echo $?
tk-sql: the query must give one value for each trace, but gives more than one row for b
tk-sql: the query must give one value for each trace, but has 2 columns
tk-sql: histogram takes a query, as in 'histogram select count(*) from sched_switch'
tk-sql: warning: traces left out because they give NULL or no row: 2 (first at a)
tk-sql: no trace gives a value
tk-sql: a histogram takes numbers, and the query gives text
tk-sql: the statement ends too soon
tk-sql: no such table: latncy
 x  trace_file_path
42  a
42  b
tk-sql: 7 commands failed
1

## tables, schema and help
$ waits 1 2 > a; printf '_ts,_event,order\n5,a:b,x\n' > b.csv
$ printf 'select 1 from latency where 0\ntables\nschema "a:b"\nclose\n' | tk-sql a b.csv
$ echo help | tk-sql a | grep -c '^v\?histogram SQL'
$ echo schema | tk-sql a | grep -c '^[a-z_]'
no rows
table         rows  traces
_lost            0       0
"a:b"            1       1
irq_slice        -       -  made when first needed
latency          2       1
sched_slice      -       -  made when first needed
sched_switch     5       1
sched_waking     2       1
slice            -       -  made when first needed
thread_state     -       -  made when first needed
"a:b"
  _ts      integer, a time in ns
  "order"  text
2
8

## --interactive goes on from the query
$ waits 8 > a
$ echo 'select * from v' | tk-sql --interactive -c 'create view v as select latency from latency' a
latency  trace_file_path
   8000  a

## a broken trace fails the shell's exit status
$ waits 8 > a
$ printf 'select 1' | tk-sql a missing; echo $?
1  trace_file_path
1  a
1

## SQL takes several lines up to a semicolon, and a line by itself needs none
$ waits 1 2 > a
$ tk-sql a << 'EOF' | awk '$NF == "a" { print $1 }' | xargs
$ select 1
$ select count(*)
$
$   -- a comment; and more
$   from latency
$   where latency > 1000;
$ with x(count) as (select 3)
$ select
$ count
$ from x
$ union all
$ select length('a
$ quit
$ select;') -- the end
$ create table t(x)
$ insert into t
$ values (5); create trigger g after insert on t begin
$   update t set x = x + 1;
$ end;
$ insert into t values (0)
$ select sum(x) from t
$ rows 1
$ values (8), (9)
$ EOF
1 1 3 14 7 8

## a verb's query takes several lines too
$ waits 1 2 > a
$ printf 'count select 4200 +\n  42 * count(*)\n  from latency\ncount select 7777\n' | tk-sql a | grep -o '4284\|7777' | sort -u | xargs
4284 7777

## a line that comes too late is explained
$ printf 'x\n1\n' > t.csv; mkfifo answers
$ { exec 3< answers; echo 'select 1'; read -r line <&3; echo '  WHERE 0;'; } | tk-sql t.csv 2>&1 > answers | head -1
tk-sql: the line before ran without this one; end it with \ to go on, or send both at once
