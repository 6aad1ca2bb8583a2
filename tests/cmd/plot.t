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
