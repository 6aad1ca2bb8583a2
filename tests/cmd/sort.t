tk-sort. The order itself is checked in property/test_sort.py.

## equal records keep their order, and absent values come last, both ways
$ printf 'k,n\n2,a\n,b\n1,c\n2,d\nx,e\n1.5,f\n' | tk-read -q > t.tk
$ for o in '' -r '-r --head 2'; do tk-sort $o k t.tk | cells n | xargs; done
c f a d e b
e a d f c b
e a

## a loss stays in its place in time, so no wait crosses it
$ story '30 switch 0 R 7' '40 waking 8' '50 switch 7 S 8' '10 waking 7' '20 other n=1' > a
$ story '10 waking 7' '20 other n=1' lost '30 switch 0 R 7' '50 switch 7 S 8' '40 waking 8' > b
$ for t in a b; do tk-read $t | tk-sort _ts | tk-latency | cells pid | xargs; done
7 8
8

## --head counts no markers and drops none
$ { story lost; seq -f 'a-1 [000] 1.%06g: e: n=1' 9000 | sed '3000~3000s/$/\nCPU:0 [LOST 2 EVENTS]/'; } | tk-read > t.tk
$ tk-sort -r --head 2 _ts t.tk | tk-read -e e,_lost | cells _event | sort | uniq -c | xargs
4 _lost 2 e

## traces that do not overlap in time stay apart
$ story '10 waking 7' '11 switch 0 R 1' > a; story '20 switch 0 R 7' '21 waking 8' '25 switch 7 S 8' > b
$ tk-read b a | tk-sort _ts 2> err | tk-latency | cells _trace,latency,open; wc -l < err
a,1000,1
b,4000,
0

## traces that overlap are mixed, with a warning, unless _trace is the first key
$ story '10 waking 7' '30 switch 0 R 7' > a; story '15 waking 7' '20 switch 0 R 7' > b; tk-read a b > t.tk
$ tk-sort _ts t.tk 2> err | cells _trace | xargs; grep -c 'interleaved several traces' err
$ tk-sort _event t.tk | tk-sort _ts 2>&1 > /dev/null | grep -c 'interleaved several traces'
$ tk-sort _trace,_ts t.tk 2> err | tk-latency | cells _trace,latency; wc -l < err
a b b a
1
1
a,20000
b,5000
0

## the result says what the sort did to it
$ story '10 a n=1' '20 b n=2' '30 c n=3' > x; story '15 a n=1' '40 c n=2' > y
$ facts() { tk-read -e a,b $1 | tk-sort -q $2 | tk-info | sed -n 's/^\([a-z ]*\):  *\([^ ]*\).*/\1=\2/p' | grep -v envelope | xargs; }
$ facts x _ts; facts 'x y' _trace,_ts; facts x '-r _ts'; facts x _ts,n; facts 'x y' _ts; facts x '--head 2 _ts'; facts x '--head 1 _ts'
$ tk-read -e a,b y x | tk-sort _trace,_ts | tk-info | awk '/^[xy] / { print $1, $NF }'
left out=c
left out=c
left out=c reordered=the
left out=c reordered=the
left out=c reordered=the
left out=c
left out=c thinned=(all
x 20us
y 25us

## a window's lead-in stays first in any order
$ tk-read --from 15.25s --to 15.3s "$DATA/board.dat" > t.tk
$ count=$(tk-info t.tk | awk '/^lead-in:/ { print $2 }')
$ first() { python3 -c 'import sys, stream_spec as s
$ print(*s.records(sys.stdin.buffer.read()), sep="\n")' | sed -n "1,${count}p" | sort; }
$ first < t.tk > wanted; [ $(wc -l < wanted) -gt 20 ] && echo many
$ for order in _ts '-r _ts' _comm '-r _trace,prio' '--head 1 -r prio'; do tk-sort $order t.tk | first | cmp - wanted && echo first; done | xargs
many
first first first first first

## decimals in a trace's text are numbers
$ story '1 e t=45.5' '2 e t=100.5' '3 e t=x' '4 e t=9.5' '5 e t=50' '6 e t=-0.5' | tk-read | tk-sort t | cells t | xargs
-0.5 9.5 45.5 50 100.5 x

## an unknown field is an error, but an empty result is none
$ printf 'latency,n\n1,2\n' | tk-read | tk-sort latnecy 2>&1 > /dev/null | grep -c latency
$ printf 'latency,n\n' | tk-read | tk-sort latency | tk-print --csv -f n; tk-sort > out; echo $?
1
n
2

## temporary files are used only past the budget, and failing to make one is an error
$ { echo n; seq 99999; } | tk-read > t.tk; export TMPDIR=none
$ tk-sort --memory 1 n t.tk > /dev/null; echo $?; tk-sort --memory 1 -r --head 1 n t.tk | cells n
1
99999

## every field of a real trace survives temporary files
$ tk-read "$DATA/board.dat" "$DATA/board.dat" > t.tk; tk-sort -q --memory 1 _comm,_event t.tk | tk-print --json | sort > got
$ tk-print --json t.tk | sort | cmp - got && wc -l < got
35660

## more runs than there may be open files
$ { echo n; seq 2500000; } | tk-read > t.tk
$ (ulimit -n 64; tk-sort --memory 1 -r n t.tk) | tk-stats 'count,first(n),last(n)' | cells count,first_n,last_n
2500000,2500000,1

## ticks are not compared with nanoseconds
$ echo 'a-5 [000] 3000: e: a=1' > ticks; story '1 e a=2' > times
$ tk-read ticks times | tk-sort _ts 2>&1 > out | grep -c -- --clock-rate
$ tk-read ticks times | tk-sort _trace,_ts | cells a | xargs
1
1 2

## a file in place of the fields, here and in the commands that are called alike
$ story '1 e a=1' | tk-read > t.tk; cp t.tk a
$ for tool in sort hist plot stats; do tk-$tool t.tk a.b 2>&1 > out | head -1; done
$ tk-sort t.tk > out 2> err < /dev/null; echo $?; tk-sort a t.tk | cells a; tk-sort a < t.tk | cells a; tk-sort a - < a | cells a
tk-sort: t.tk is a file, but files come last; write 'tk-sort FIELDS t.tk'
tk-hist: t.tk is a file, but files come last; write 'tk-hist FIELD t.tk'
tk-plot: t.tk is a file, but files come last; write 'tk-plot FIELDS t.tk'
tk-stats: t.tk is a file, but files come last; write 'tk-stats AGGREGATES t.tk'
2
1
1
1
