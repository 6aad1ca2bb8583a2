#!/bin/sh
# Runs in the guest, and leaves the figures that bench.py prints.
top=/sys/kernel/tracing
mount -t tracefs nodev $top

# count NAME: the bytes and events that a reader has sent.
count() {
    stat -c %s /tmp/sent > "$1.bytes"
    tk read /tmp/sent 2> "$1.err" | tk stats count | tk print --csv | tail -1 > "$1.events"
    rm /tmp/sent
}

# measure NAME LOAD OPTION...: what the recorder costs under the load, its start and end included.
measure() {
    name=$1 load=$2
    shift 2
    load cost "$name.cost" tk record "$@" > /tmp/sent &
    until [ -s /tmp/sent ]; do sleep 0.1; done
    $load
    kill $!
    wait
    count "$name"
}

tk record -- sh -c "cat $top/instances/tk-*/set_event > /tmp/events" > /dev/null
measure record 'load talk 20000'
measure short 'sleep 1'
measure long 'sleep 6'
measure symbols 'sleep 1' -e timer

tk record -e sched_switch -- load stamps 20 | tk select -e tracing_mark_write | tk print -f buf --csv |
    load delays > marker.delays

# The best case for trace_pipe, which is read after the load. Read meanwhile, it feeds on its own
# wakeups and sends many times as much.
echo 16384 > $top/buffer_size_kb
cat /tmp/events > $top/set_event
load talk 20000
echo 0 > $top/tracing_on
load cost pipe.cost cat $top/trace_pipe > /tmp/sent
count pipe
