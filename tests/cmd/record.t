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
