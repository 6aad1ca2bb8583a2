#!/bin/sh
# Runs in the guest, and leaves the files that check.py judges.
top=/sys/kernel/tracing

# run NAME COMMAND...: keeps the command's output, messages and status.
run() {
    name=$1
    shift
    "$@" > "$name.out" 2> "$name.err"
    echo $? > "$name.status"
}

snapshot() {
    (cd $top && cat tracing_on trace_clock current_tracer set_event trace_options buffer_size_kb &&
        ls instances /run && pidof tk) > "$1.state"
}

await_recorders() {
    until [ "$(cat $top/instances/tk-*/tracing_on $top/instances/tk-*/set_event 2> /dev/null |
        grep -c -e '^1$' -e task_rename)" = $(($1 * 2)) ]; do
        sleep 0.1
    done
}

run unmounted tk record
mount -t tracefs nodev $top
run unprivileged su nobody -c 'tk record'
run misspelt tk record -e sched_swich

# As trace-cmd reset leaves it. The first use of any event sizes the top-level buffer for good.
echo 0 > $top/tracing_on
echo 0 > $top/events/enable
snapshot before

# The kernel's own text of the same time, while the third CPU comes and goes.
text=$top/instances/text
mkdir $text
echo mono > $text/trace_clock
echo 1 > $text/options/record-tgid
echo 0 > $text/tracing_on
run same tk record -- sh -c "
    cat $top/instances/tk-*/set_event > $text/set_event; echo 1 > $text/tracing_on
    echo 1 > /sys/devices/system/cpu/cpu2/online; taskset 4 load talk 300
    echo 0 > /sys/devices/system/cpu/cpu2/online; load talk 700
    echo 0 > $text/tracing_on; echo chatter"
cat $text/trace > same.txt
rmdir $text
snapshot command

run failing tk record -e 'timer:hrtimer_expire_e*' -- sh -c 'sleep 0.1; exit 7'

# A reader that stalls, and the kernel's count of what was overwritten meanwhile.
run overrun tk record -e sched_switch --buffer 64K -- sh -c "
    for turn in 1 2; do kill -STOP \$PPID; taskset 1 load talk 1500; kill -CONT \$PPID; sleep 0.5; done
    cat $top/instances/tk-*/per_cpu/*/stats > overrun.stats"

run timed tk record -e sched_switch --for 300ms -o timed.tk
snapshot timed
for signal in INT TERM HUP KILL; do
    run $signal tk record -e sched_switch -- sh -c "kill -$signal \$PPID; exec sleep 9"
    [ $signal != KILL ] || while pidof tk > /dev/null; do sleep 0.1; done
    snapshot $signal
done
{
    tk record -e sched_switch 2> closed.err
    echo $? > closed.status
} | head -c 1 > /dev/null
snapshot closed

# SIGKILL for the child that cleans up as well, which goes first.
tk record -e sched_switch > /dev/null &
await_recorders 1
kill -KILL "$(pidof tk | xargs -n 1 | grep -vx $!)" $!
wait
snapshot killed
run next tk record -e sched_switch --for 10ms
snapshot next

# Two at once, of which the first ends first.
run first tk record -e sched_switch -- sh -c 'until [ -e /tmp/done ]; do sleep 0.1; done' &
await_recorders 1
run second tk record -e sched_waking -- sh -c "
    load stamps 5; touch /tmp/done; until [ -e first.status ]; do sleep 0.1; done; load stamps 1"
wait
snapshot two

# Another tracer, at the top level and with options that an instance would inherit.
echo sched:sched_process_exec > $top/set_event
echo 1 > $top/options/stacktrace
echo 1 > $top/tracing_on
snapshot tracer
run beside tk record -e sched_switch -- load talk 1
cat $top/trace > tracer.txt
snapshot beside
echo 0 > $top/options/stacktrace
echo > $top/set_event
echo > $top/trace

mount -t securityfs nodev /sys/kernel/security
echo confidentiality > /sys/kernel/security/lockdown
run locked tk record
