tk-plot.

## steps by group, with units and a legend
$ story '0 f k=1 x=10' '0 f k=2 x=40' '100 f k=1 x=30' '200 f k=1 x=0' '200 f k=2 x=40' | tk-read |
$   COLUMNS=44 LC_ALL=C tk-plot -g k x
x: 5 values, max 40 at 1.000000000s

  40 +oooooooooooooooooooooooooooooooooooooo
     |
     |
     |
  30 +                   *******************
     |                   *                 *
     |                   *                 *
     |                   *                 *
  20 +                   *                 *
     |                   *                 *
     |                   *                 *
     |                   *                 *
  10 +********************                 *
     |                                     *
     |                                     *
     |                                     *
   0 +                                     *
     ++------------------+-----------------+
     1s               1.0001s        1.0002s

    k  max
  * 1   30
  o 2   40

## the groups with the highest peaks are named
$ tk-read "$DATA/board.dat" | tk-latency > l.tk
$ tk-plot -g comm latency l.tk | sed -n '1p;3p;/comm/,$p'
$ tk-plot --svg -g comm latency l.tk | grep -o -e '>(24 others)</text' -e '>35ms<' -e '>16.5s<'
latency: 1,895 values, max 34.96ms at 15.261903912s
  40ms ┤
    comm             max
  * bash          28.1ms
  o hackbench    28.58ms
  x khugepaged   34.96ms
  + markers      27.27ms
  # rcu_preempt  27.27ms
  @ stress-ng    28.65ms
  . (28 others)  20.28ms
>35ms<
>16.5s<
>(24 others)</text

## each trace has its own curve
$ story '0 a x=1' '9 a x=2' > one; story '0 a x=5' > two
$ tk-read one two | tk-plot x | tail -n 3
    _trace  max
  * one       2
  o two       5

## a heat map has a row for waits of no length
$ story '0 wakeup 7' '0 switch 0 R 7' '20 wakeup 8' '120 switch 7 S 8' | tk-read | tk-latency |
$   tk-plot --heatmap latency | grep -o '<title>1 at [^<]*'
<title>1 at 1.00012s, 100us to 100.2us
<title>1 at 1s, 0 or less

## nothing to draw, no time, and wrong usage
$ story '0 switch 0 R 7' '5 wakeup 8' | tk-read | tk-latency > none.tk
$ tk-plot latency none.tk; tk-plot --heatmap latency none.tk | grep -c 'no values'
$ tk-stats count none.tk | tk-plot count 2>&1; echo $?
$ tk-plot --heatmap -g comm latency none.tk; echo $?
latency: no values
1
tk-plot: warning: records left out because they have no time: 1
tk-plot: the records with count have no time to plot it against; tk-hist draws its distribution
1
2

## a picture's name gets a picture
$ story '0 a x=1' | tk-read > t.tk
$ for tool in tk-plot tk-hist; do $tool x t.tk -o a.SVG; head -c 4 a.SVG; $tool x t.tk -o a.png; echo " $?"; done
$ tk-hist --records x t.tk -o b.svg; echo $?; ls
<svg 2
<svg 2
2
a.SVG
t.tk

## several fields, and the elements of an array
$ story '0 f p=1 i=5 load={7 2}' '9 f p=3 i=4 load={6 9}' | tk-read > t.tk
$ tk-plot --title 'The <loop>' p,i t.tk | sed -n '1p;/field/,$p'
$ tk-plot -g _cpu load t.tk | tail -n 3
$ tk-plot --svg --title 'The <loop>' p,i t.tk | grep -c 'The &#60;loop'
The <loop>: 4 values, max 5 at 1.000000000s
    field  max
  * p        3
  o i        5
    _cpu, field  max
  * 0, load0       7
  o 0, load1       9
2

## a period's value holds over that period, and not over one that has no row
$ story '0 a' '1 a' '10 a' '30 a' '39 a' '40 b' | tk-read -e a | tk-stats --every 10us count |
$   COLUMNS=47 LC_ALL=C tk-plot count | grep '[0-9] +'
    2 +***********                  ***********
  1.8 +          *
  1.6 +          *
  1.4 +          *
  1.2 +          *
    1 +          ***********

## a timeline of CPUs
$ story '0 switch 0 R 7' '0 switch 0 R 9 @1' '10 switch 9 S 0 @1' '100 switch 7 S 8' '150 switch 8 S 0' \
$   '180 switch 0 R 7 @1' '182 switch 7 S 0 @1' '200 switch 0 R 7' '200 switch 0 R 9 @1' |
$   sed 's/t7/control/g; s/t8/cat/g; s/t9/hog/g' | tk-read | tk-spans -q | tk-select -e sched_slice > s.tk
$ COLUMNS=25 LC_ALL=C tk-plot --lanes _cpu -g comm s.tk
$ tk-plot --lanes _cpu -g comm --svg s.tk | grep -o '<title>c[^<]*'
_cpu: 7 intervals in
  200us

  0 |CCCCCCCCCCAAAAA.....
  1 |H.................c.
    ++---------+--------+
    1s      1.0001s

  C control  102us
  A cat       50us
  H hog       10us
  . (idle)   238us
<title>control: 2us from 1.000180000s
<title>cat: 50us from 1.000100000s
<title>control: 100us from 1.000000000s

## intervals hang under those that enclose them, and what finds no room is told
$ printf '%s\n' _ts,start,dur,k,name 40,20,20,1,inner 60,50,10,1,next 80,0,80,1,outer | tk-read --format csv |
$   COLUMNS=21 LC_ALL=C tk-plot --lanes k -g name | grep '|'
$ { echo _ts,start,dur,k; seq 70 | sed 's/.*/&,0,&,&/'; } | tk-read --format csv | tk-plot --lanes k 2>&1 > out; head -n 3 out | grep -o -e 'no.*' -e '^ *[0-9]* │'
$ story '0 a k=1' | tk-read | tk-plot -q --lanes k 2>&1 | cut -c1-56
  1 |OOOOOOOOOOOOOOOO
    |    IIII  NN
tk-plot: warning: intervals left out of the timeline for lack of room: 6
no room for 6, as only the 64 busiest of 70 lanes are drawn
   7 │
tk-plot: --lanes draws intervals, and the input has none

## stacks, folded and drawn
$ stack() { story "$1 <stack trace>" | sed 's/trace>: *$/trace>/; s/<stack: /<stack /'; shift; printf ' => %s\n' "$@"; }
$ { stack 0 leaf+0x1f/0x20 main; story '1 other n=1'; stack 2 leaf+0x8/0x20 main; stack 3 'a;<b>' main; stack 4 main; } | tk-read > t.tk
$ tk-print --folded caller t.tk; tk-print --folded _cpu,_comm,caller --weight size t.tk | tail -n 1
$ tk-plot --flame caller t.tk | python3 -c 'import sys, xml.etree.ElementTree as x
$ for box in x.parse(sys.stdin).findall(".//{*}g/{*}rect"): print(box.get("x"), box.get("y"), box.get("width"), box[0].text)'
main 1
main;a:<b> 1
main;leaf 2
_cpu=0;t99;main;leaf 4
250.0 -51.0 229.50 a;<b>: 1, 25.0%
480.0 -51.0 459.50 leaf: 2, 50.0%
20.0 -34.0 919.50 main: 4, 100%
20.0 -17.0 919.50 all: 4, 100%

## options that do not go together
$ for how in '--lanes a --flame b' '--lanes a --log' '--weight w x' '--flame a --style dots' 'a,,b'; do tk-plot $how; echo $?; done | xargs
$ for how in '--folded a --csv' '--weight w'; do tk-print $how; echo $?; done | xargs
2 2 2 2 2
2 2

## a picture that is only SVG does not flood a terminal
$ need script; waits 1 | tk-read | tk-latency > w.tk
$ for options in '--flame comm' '--heatmap latency' '--flame comm --svg' '--flame comm -o f.svg'; do
$     script -qec "tk-plot $options w.tk" /dev/null > shown; echo $? $(grep -c -m1 '<svg' shown)
$ done
2 0
2 0
0 1
0 0
