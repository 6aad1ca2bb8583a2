#!/bin/sh
# Runs in the guest with the steady clock, where no wait is the host's doing.
mount -t tracefs nodev /sys/kernel/tracing
exec 2> errors

tk record -- load spike | tk latency --pass |
    tk select --before 50ms --after 5ms --head 1 'prio < 100 && latency > 1ms' -o caught.tk
echo $? > status
ls /sys/kernel/tracing/instances > instances
