#!/bin/sh
# Runs in the guest, and leaves the figures that bench.py prints.
top=/sys/kernel/tracing
mount -t tracefs nodev $top

# measure NAME LOAD READER...: what the reader costs, and the bytes that it sends, under the load.
measure() {
    name=$1 load=$2
    shift 2
    load cost "$name.cost" "$@" > /tmp/sent &
    until [ -s /tmp/sent ]; do sleep 0.1; done
    $load
    # The reader has caught up once it sends no more than an idle guest makes.
    until size=$(stat -c %s /tmp/sent) && sleep 0.3 && [ $(($(stat -c %s /tmp/sent) - size)) -lt 100000 ]; do :; done
    kill $!
    wait
    stat -c %s /tmp/sent > "$name.bytes"
    tk read /tmp/sent 2> "$name.err" | tk stats count | tk print --csv | tail -1 > "$name.events"
    rm /tmp/sent
}

tk record -- sh -c "cat $top/instances/tk-*/set_event > /tmp/events" > /dev/null
measure record 'load talk 20000' tk record
measure short 'sleep 1' tk record
measure long 'sleep 6' tk record
measure symbols 'sleep 1' tk record -e timer

tk record -e sched_switch -- load stamps 20 | tk select -e tracing_mark_write | tk print -f buf --csv |
    load delays > marker.delays

echo 2048 > $top/buffer_size_kb
cat /tmp/events > $top/set_event
measure pipe 'load talk 20000' cat $top/trace_pipe
