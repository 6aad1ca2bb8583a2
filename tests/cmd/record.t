What tk-record does without a kernel to record; `make check-guest` has the rest. Every run here names
an ordinary folder as tracefs, so that none can trace this machine.

## a folder that is not tracefs is left alone, and the pipeline fails with the cure
$ mkdir empty; tk-record --tracefs empty -- touch ran 2> errors | tk-info > /dev/null; echo $?
$ grep -c "tracefs is not mounted at empty; run 'mount -t tracefs" errors; ls -A . empty | xargs
1
1
.: empty errors empty:

## sizes and times need a unit
$ for option in '--buffer 4096' '--buffer 0K' '--buffer -1M' '--for 10' '--buffer 8MiB'; do
$     tk-record --tracefs . $option > /dev/null; echo $?
$ done | xargs
2 2 2 2 1

## the cookbook's recipes for a board, with a recording in the place of the board's kernel
$ need parallel
$ mkdir bin; printf '%s\n' a b > boards
$ printf '%s\n' '#!/bin/sh' '[ "$1" != down ] || exit 255' 'shift; exec sh -c "$*"' > bin/ssh
$ printf '%s\n' '#!/bin/sh' '[ "$1" != record ] || set -- read "$DATA/board.dat"' 'exec "tk-$@"' > bin/tk
$ chmod +x bin/*; PATH=$PWD/bin:$PATH
$ recipe 'Record for ten seconds' | sh | grep -o '1,89. values' | wc -l
$ recipe 'Watch live' | sh | grep -c 34.9
$ recipe 'Catch a spike' | sh > why; echo $?; tk-read caught.tk | cksum > remote
$ recipe 'Filter on the board' | sh; tk-read caught.tk | cksum | cmp - remote && echo same
$ nightly() { recipe 'Every night, on many boards' | cut -d' ' -f6- | sh > mail; echo $?; }
$ nightly; echo down > boards; nightly
1
1
0
same
3
1
