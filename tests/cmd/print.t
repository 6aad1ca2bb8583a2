tk-print.

## for people: a line an event, with units
$ story '10 wakeup 7' '1510 switch 0 R 7 @2' | tk-read | tk-latency | tk-print
1.001510000s [002]               t7-7       latency: pid=7 comm=t7 prio=120 start=1.000010000s latency=1.5ms dur=1.5ms kind=wakeup waker_pid=99 waker_comm=t99 waker_context=task

## chosen fields line up
$ story '1 work name=first n=5' '2 work name=é n=12345' '3 rest name=x' | tk-read | tk-print -f name,n,_event
name       n  _event
first      5  work
é      12345  work
x             rest

## the CSV header is the union of all columns, with arrays spread out
$ printf 'a-5 [000] 1.00000%s\n' '1: one: x=1 load={1 2}' '2: two: y=b load={3 4 5}' > t.txt
$ tk-read t.txt | tk-print --csv
$ tk-read t.txt | tk-print --tsv --fill NA --seconds -f _ts,x,load2,load | tr '\t' '|'
_ts,_event,_cpu,_pid,_comm,_trace,x,load0,load1,load2,y
1000001000,one,0,5,a,t.txt,1,1,2,,
1000002000,two,0,5,a,t.txt,,3,4,5,b
_ts|x|load2|load
1.000001000|1|NA|{1 2}
1.000002000|NA|5|{3 4 5}

## quotes only where needed, and no formulas
$ story '1 work s=a,b' '2 work s=say "hi"' '3 work s==1+2' '4 work s=-5' '5 work s=@x' | tk-read > s.tk
$ cells s < s.tk; cells s --verbatim < s.tk | sed -n 3p
"a,b"
"say ""hi"""
'=1+2
-5
'@x
=1+2

## JSON and the terminal get no raw control bytes
$ printf 'a-5 [000] 1.000001: work: s=x\377\033[2J\\"\302\233 v={1 2} n=18446744073709551615\n' | tk-read > s.tk
$ tk-print --json -f s,v,n,_tgid s.tk; tk-print -f s s.tk
{"s":"x\ufffd\u001b[2J\\\"\u009b","v":[1,2],"n":18446744073709551615,"_tgid":null}
s
x\xff\x1b[2J\"\xc2\x9b

## one file an event, whatever it is called
$ printf '%s\n' _event,a,b one,1, ../two,,2 one,3, | tk-read | tk-print --split out -f a,b; LC_ALL=C ls out; cat out/one.csv
%2E.%2Ftwo.csv
one.csv
a,b
1,
3,

## more events than open files
$ { echo _event,n; seq 300 | sed 's/.*/e&,&/'; } | tk-read > many.tk
$ (ulimit -n 100; tk-print --json --split out -f n many.tk); ls out | wc -l; cat out/e300.jsonl
300
{"n":300}

## an empty result still has its header, and markers are not printed
$ story '0 switch 0 R 7' lost '5 wakeup 8' | tk-read -q | tk-latency -q | tk-print --csv | cut -d, -f1-3,7-9
_ts,_event,_cpu,pid,comm,prio

## an unknown field is an error that names the nearest
$ story '0 switch 0 R 7' | tk-read | tk-print --csv -f next_pdi 2>&1 > /dev/null; echo $?
tk-print: no record has the field 'next_pdi'; did you mean next_pid or next_prio?
1

## what came before a failure is printed, and the status is 1
$ story '1 work n=1' > a; tk-read a missing 2> /dev/null | tk-print --csv 2> /dev/null > out; echo $?; wc -l < out
1
2

## a stream for a terminal is printed readably
$ need script; story '1 work n=1' > a; script -qec 'tk-read a' /dev/null | tr -d '\r'
1.000001000s [000]              t99-99      work: n=1

## a negative fraction stays a number for a spreadsheet
$ story '1 heat a=-1.5 b=-1.5+2 c=- d=-x' | tk-read | tk-print --csv -f a,b,c,d
a,b,c,d
-1.5,'-1.5+2,-,'-x

## the output's name chooses the form, and no other form replaces a table
$ printf 'x,y\n1,a\n' > t.csv; tk-read t.csv > t.tk
$ for name in a.csv a.tsv a.jsonl; do tk-print -f x,y t.tk -o $name; tail -n 1 $name | tr '\t' '|'; done
$ tk-read t.csv | tk-print --json -o t.csv; echo $?; head -n 1 t.csv
1,a
1|a
{"x":1,"y":"a"}
2
x,y
