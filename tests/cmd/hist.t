tk-hist.

## bars, then the record at each percentile
$ story '0 wakeup 7' '12 switch 0 R 7' '20 wakeup 8' '45 switch 7 S 8' '50 wakeup 9' '75 switch 8 S 9' \
$   '80 wakeup 7' '140 switch 9 S 7' | tk-read | tk-latency | COLUMNS=60 tk-hist latency
latency: 4 values, min 12us, mean 30.5us

  12us – 15us  1  25.0% │█████████████████▌
  15us – 20us  0        │
  20us – 25us  0        │
  25us – 30us  2  50.0% │███████████████████████████████████
  30us – 40us  0        │
  40us – 50us  0        │
  50us – 60us  0        │
  60us – 80us  1  25.0% │█████████████████▌

         latency          time  task
  p25       25us  1.000045000s  t8-8
  p50       25us  1.000075000s  t9-9
  p75       25us  1.000075000s  t9-9
  p95       60us  1.000140000s  t7-7
  p99       60us  1.000140000s  t7-7
  p99.9     60us  1.000140000s  t7-7
  max       60us  1.000140000s  t7-7

## a real trace, in ASCII under cron's locale
$ tk-read "$DATA/board.dat" | tk-latency > l.tk
$ LC_ALL=C tk-hist latency l.tk | tail -n 8
$ for how in '-g comm latency' '--vertical latency' '--count comm'; do
$   LC_ALL=C tk-hist $how l.tk | LC_ALL=C grep -c '[^ -~]'
$ done
         latency           time  task
  p25    62.67us  15.918524740s  hackbench-178
  p50    185.5us  15.354481271s  worker-123-163
  p75    425.4us  16.341126576s  stress-ng-timer-186
  p95    7.387ms  15.688655382s  bash-176
  p99     17.2ms  17.484586741s  bash-196
  p99.9  28.58ms  15.909782941s  hackbench-181
  max    34.96ms  15.261903912s  khugepaged-47
0
0
0

## it fits a narrow screen
$ tk-read "$DATA/board.dat" "$DATA/../data/board.dat" | tk-latency > l.tk
$ for how in latency '--vertical latency' '--count comm' '--vertical --count comm' '--vertical --bins 90 latency'; do
$   COLUMNS=36 LC_ALL=C tk-hist $how l.tk | awk 'length > 36 { n++ } END { print n + 0, (NR > 12) }'
$ done | uniq -c | xargs
5 0 1

## upright bars
$ printf 'x\n1\n2\n2\n4\n' | tk-read --format csv | LC_ALL=C tk-hist --vertical x | sed -n '3,14p'
  2 +      #####
    |      #####
    |      #####
    |      #####
    |      #####
    |##### #####       #####
    |##### #####       #####
    |##### #####       #####
    |##### #####       #####
    |##### #####       #####
  0 +------------------------
     1     2     3     4

## tallies: text by count, numbers by value, and as records
$ printf 'k,x\nb,9\nb,10\na,10\n,10\n' | tk-read --format csv > t.tk
$ COLUMNS=30 LC_ALL=C tk-hist --count k t.tk
$ COLUMNS=30 LC_ALL=C tk-hist --count x t.tk
$ tk-hist --count --records -g k x t.tk | tk-print --csv
k: 3 values in 4 records, 2
  distinct

  b  2 |######################
  a  1 |###########
x: 4 values, 2 distinct

   9  1 |#######
  10  3 |#####################
k,x,count
,10,1
a,10,1
b,9,1
b,10,1

## bins as records
$ printf '%s\n' x -3 0 1 5 6 20 | tk-read --format csv > t.tk
$ tk-hist --records --log2 x t.tk | cells low,high,count | xargs
$ tk-hist --records --bins 3 x t.tk | cells low,high,count | xargs
$ tk-read "$DATA/board.dat" | tk-latency | tk-hist --records -g comm latency | summary count | cut -d' ' -f2
-3,0,1 0,1,1 1,2,1 2,4,0 4,8,2 8,16,0 16,32,1
-3,5,3 5,13,2 13,21,1
1895

## each period gets a histogram
$ story '0 a x=1' '5 a x=3' '25 a x=8' | tk-read | tk-hist --every 10us x | grep -e == -e value
== 1s to 1.00001s
x: 2 values, min 1, mean 2
== 1.00002s to 1.000025s
x: 1 value, min 8, mean 8

## the trace is named when there are several, and a table's task
$ story '0 a x=1' > one; story '0 a x=5' > two
$ tk-read one two | tk-hist x | tail -n 1
$ tk-read one two | tk-stats -g _trace 'worst=max(x)' | tk-hist worst | tail -n 1
$ tk-read "$DATA/board.dat" | tk-latency | tk-stats -g comm 'worst=max(latency)' | tk-hist worst | tail -n 1
  max    5  1.000000000s  t99-99  two
  max        5  two
  max    34.96ms  khugepaged

## what is left out is told
$ printf '%s\n' x,y 1,1 oops,1 ,1 3,1 | tk-read --format csv | tk-hist x 2>&1 > out; head -n 1 out
$ story '0 a x=1' lost '5 a x=2' | tk-read -q | tk-hist --count --records _event | cells _event,count
tk-hist: warning: values left out because they are not numbers: 1 (first at field x)
x: 2 values in 4 records, min 1, mean 2
a,2

## no values, no numbers and no such field
$ story '0 switch 0 R 7' '5 wakeup 8' | tk-read > t.tk
$ tk-latency t.tk | tk-hist latency; echo $?
$ tk-hist comm t.tk 2>&1; echo $?
$ tk-latency t.tk | tk-hist latancy 2>&1; echo $?
latency: no values
0
tk-hist: the field comm holds no numbers; tally its values with 'tk-hist --count comm', or see its type with tk-info
1
tk-hist: no record has the field 'latancy'; did you mean latency?
1

## wrong usage
$ for how in '' '--svg --every 1s x' '--svg --records x' '--count --bins 3 x' '--bins 0 x' '-g k,k x' \
$   '--records -g low x' '--count --records count' '--log --linear x'; do tk-hist $how > out; echo $?; done | xargs
2 2 2 2 2 2 2 2 2

## names stay text, in the terminal and in a picture
$ printf '_comm,x\n"<b>&\033[2J",1\n' | tk-read --format csv > t.tk
$ tk-hist -g _comm x t.tk | sed -n '1p;$p'
$ tk-hist --svg -g _comm x t.tk | python3 -c 'import sys, xml.etree.ElementTree as x
$ print(x.parse(sys.stdin).find("{*}text").text)'
x for _comm=<b>&\x1b[2J: 1 value, min 1, mean 1
  max    1  <b>&\x1b[2J
_comm=<b>&\x1b[2J

## a picture holds the largest groups, and says so
$ { echo k,x; seq 103 | sed 's/$/,1/'; echo 103,2; } | tk-read --format csv | tk-hist --svg -g k x 2>&1 > h.svg
$ grep -c '>k=' h.svg; grep -c '>k=103<' h.svg; grep -o 'Smaller[^<]*' h.svg
tk-hist: warning: groups left out of the picture, which holds the largest 100: 3
100
1
Smaller groups that are not drawn: 3

## the ends of the ranges of numbers
$ for x in 1.7976931348623157e308 5e-324 18446744073709551615 -9223372036854775808; do
$   printf 'x\n%s\n' $x | tk-read --format csv > t.tk
$   for how in '' '--log --bins 9' --log2; do tk-hist --records $how x t.tk | summary count | cut -d' ' -f2; done
$ done | uniq -c | xargs
12 1

## a weight makes bars and percentiles those of time
$ story '0 f hz=400' '90 f hz=2000' '92 f hz=800' '99 f hz=2000' '100 f hz=0' | tk-read | tk-join --pair f,f > t.tk
$ COLUMNS=50 LC_ALL=C tk-hist --count --weight dur begin_hz t.tk
$ tk-hist --weight dur begin_hz t.tk | awk '/mean/; /^  p(50|95|99) / { print $1, $2 }'
$ tk-hist --records --bins 2 --weight dur begin_hz t.tk | cells low,high,weight
$ tk-hist --svg --count --weight dur begin_hz t.tk | grep -o -e '<title>400[^<]*' -e '>dur<'
begin_hz: 100us of dur, 3 distinct

   400  90us  90.0% |#############################
   800   7us   7.0% |##
  2000   3us   3.0% |#
begin_hz: 100us of dur, min 400, mean 476
p50 400
p95 800
p99 2000
400,1210,97000
1210,2020,3000
>dur<
<title>400: 90us

## a weight that cannot be counted
$ for w in -1 1.5 x '' 9223372036854775807; do
$   printf '%s\n' x,w 1,1 2,$w | tk-read --format csv | tk-hist --weight w x 2>&1 > /dev/null | cut -c1-47 | sed 's/ $//'
$ done | uniq
$ story '0 a x=1' '1 b w=1' | tk-read | tk-hist --weight w x; echo $?
tk-hist: a weight is a whole number from 0 up,
tk-hist: warning: records left out because they
tk-hist: the sum of w does not fit in 63 bits;
1
