Stored streams must open in every later release. Never change or remake the files in data/frozen.

## version 1: every frame and every storage
$ cd $DATA/frozen; tk-print --json v1-every-frame.tk > $OLDPWD/got; echo $?; diff v1-every-frame.jsonl $OLDPWD/got
$ tk-select -e _lost true v1-every-frame.tk | tk-print --csv -f _ts,_cpu,count,since,until
$ tk-select --head 1 true v1-every-frame.tk | tk-print -f _ts,address,dur
$ tk-info v1-every-frame.tk | grep -c 'skipped_lines  *3 .*first.dat:7'
$ tk-read v1-every-frame.tk | tk-print --json | diff v1-every-frame.jsonl -
3
_ts,_cpu,count,since,until
4000,2,40,4000,9000
         _ts             address    dur
0.000001000s  0xffffffff81000000  1.5ms
1

## version 1: a recording, as tk-read and tk-latency wrote it
$ tk-print --json $DATA/frozen/v1-recording.tk | diff $DATA/frozen/v1-recording.jsonl - && echo same
same

## version 1: a failed stream and an interrupted one stay so
$ cd $DATA/frozen; tk-print v1-failed.tk 2>&1; echo $?
$ sh -c 'tk-print v1-interrupted.tk 2>&1; echo $?'
tk-print: v1-failed.tk: an earlier stage failed (tk-read: cut.dat: the file is cut short)
1
tk-print: the input was interrupted before its end, so the result is partial
130

## version 1: a check that matched is known before the end
$ tk-select --head 1 true $DATA/frozen/v1-matched.tk | tk-print --csv -f n; echo $?
n
1
3
