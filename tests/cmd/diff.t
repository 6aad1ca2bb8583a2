tk-diff.

## a change is told from noise
$ runs() { for x; do seq 50 | sed "s/.*/&,$x/; 1i _ts,v" > r$x.csv; echo r$x.csv; done | tk-read --file-list -; }
$ runs 100 103 98 101 99 104 > a.tk; runs 102 97 105 96 106 95 > b.tk; runs 150 160 149 155 152 158 > c.tk
$ tk-diff 'p99(v)' a.tk c.tk | tk-print
$ tk-diff 'p99(v)' a.tk b.tk | cells verdict; tk-diff 'p99(v)' - a.tk < c.tk | cells verdict
$ for percent in 52.7 53%; do tk-diff --fail --threshold $percent 'p99(v)' a.tk c.tk > out; echo $? $(cells verdict < out | head -n 1); done
$ tk-diff --fail 'p99(v)' c.tk a.tk > out; echo $?
 base    new  base_runs  new_runs    ratio          p  verdict
100.5  153.5          6         6  1.52736  0.0021645  higher
same
lower
3 higher
0 same
0

## the fewest runs that can tell, and a check that cannot be made
$ runs() { { echo _trace,v; seq $1 $2 | sed 's/.*/r&,&/'; } | tk-read --format csv; }
$ for sizes in '3 3' '4 4' '4 2' '5 2' '19 1' '20 1' '1 20'; do
$   set -- $sizes; runs 101 $((100 + $1)) > a.tk; runs 901 $((900 + $2)) | tk-diff 'max(v)' a.tk - | cells verdict
$ done | xargs
$ tk-diff --fail 'max(v)' a.tk a.tk 2>&1 > out | cut -c1-70
unsure higher unsure higher unsure higher higher
tk-diff: --fail cannot judge, as the runs or their records are too few

## a percentile of a few records, and a group that some runs lack
$ run() { printf '%s\n' k,v "$@" | tk-read --format csv; }
$ for i in 1 2 3 4 5; do run a,1$i a,1 old,1; done > a.tk; for i in 1 2 3 4 5; do run a,9$i new,1 new,2; done > b.tk
$ tk-diff -g k 'p99(v)' a.tk b.tk | cells k,base,new,base_runs,new_runs,verdict
$ tk-diff -g k count a.tk b.tk | cells k,base,new,ratio,verdict
a,13,93,5,5,unsure
new,,2,0,5,unsure
old,1,,5,0,unsure
a,2,1,0.5,lower
new,0,2,,higher
old,1,0,0,lower

## medians keep their unit, and a trace with no records is a run
$ waits 100 | tk-read | tk-latency > a.tk; story '0 switch 0 R 7' '5 wakeup 8' | tk-read | tk-latency -q > none.tk
$ tk-diff 'max(latency)' a.tk a.tk | tk-print -f base,new; cat a.tk none.tk | tk-diff count a.tk - | cells new_runs
 base    new
100us  100us
2

## wrong usage and wrong input
$ story '0 a s=x n=1' | tk-read > t.tk; head -c 60 t.tk > cut.tk
$ for how in 'count t.tk' 'count,count t.tk t.tk' '-g _trace count t.tk t.tk' '-g ratio count t.tk t.tk' '--threshold -1 count t.tk t.tk' \
$   'count cut.tk t.tk' 'count t.tk cut.tk' 'count missing t.tk' 'last(s) t.tk t.tk' 'max(m) t.tk t.tk'; do tk-diff $how > out; echo $?; done | xargs
2 2 2 2 2 1 1 1 1 1
