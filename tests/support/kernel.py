"""A small kernel, simulated so that the truth about its trace is known.

Times are whole microseconds, and no two events share one. Every result is in nanoseconds, as tk gives it.
"""
import random
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import count

CPUS = 3
IRQS = {"hardirq": [("irq_handler", "irq=9 name=eth0", "irq=9 ret=handled", "eth0"),
                    ("local_timer", "vector=236", "vector=236", "local_timer")],
        "softirq": [("softirq", "vec=1 [action=TIMER]", "vec=1 [action=TIMER]", "TIMER")]}


def ns(us):
    return 10**9 + us * 1000


@dataclass
class Task:
    pid: int
    prio: int
    state: str = "S"
    since: int = None  # None until the trace has told
    cpu: int = 0
    slices: list = field(default_factory=list)   # [name, start, time in those within]
    history: list = field(default_factory=list)  # (start, state, cpu, waker)
    activation: list = None                      # [start, latency, run, preempted]


class Kernel:
    """After a run: `lines` of (time, cpu, text), and the true intervals as sets of tuples."""

    def __init__(self, seed, steps=700):
        self.rng = random.Random(seed)
        self.now, self.lines, self.names = 0, [], count()
        self.tasks = [Task(10 + i, self.rng.choice([20, 120, 120])) for i in range(7)]
        self.running, self.turn_start = [None] * CPUS, [None] * CPUS
        self.handlers = [[] for _ in range(CPUS)]  # [kind, irq, start, time in those within]
        self.holders = [[(0, "idle", None)] for _ in range(CPUS)]
        self.waits, self.states, self.turns = set(), set(), set()
        self.slices, self.irqs, self.activations = set(), set(), set()
        self.owners = {}  # of each slice, by its name
        for cpu in range(CPUS):
            self.wake(cpu, self.tasks[cpu], cpu)
            self.switch(cpu, "R")
        for _ in range(steps):
            self.step(self.rng.randrange(CPUS))

    def emit(self, cpu, text):
        self.now += self.rng.choice([1, 2, 5, 30])
        task, handlers = self.running[cpu], self.handlers[cpu]
        flag = handlers[-1][0][0] if handlers else "."
        who = f"t{task.pid}-{task.pid}" if task else "<idle>-0"
        self.lines.append((self.now, cpu, f"{who} [{cpu:03}] d.{flag}2. {ns(self.now) / 1e9:.6f}: {text}"))

    def enter(self, task, state, waker=None):
        if task.since is not None:
            self.states.add((task.pid, task.state, ns(task.since), ns(self.now)))
        if task.state == "R":
            self.waits.add((task.pid, ns(task.since), ns(self.now)))
        if task.activation and task.state != "S":
            task.activation[{"R": 1, "Running": 2, "R+": 3}[task.state]] += (self.now - task.since) * 1000
        if state == "R":
            task.activation = [ns(self.now), 0, 0, 0]
        elif state in "SX":
            self.activations.add((task.pid, ns(self.now), *task.activation))
        task.state, task.since = state, self.now
        task.history.append((self.now, state, task.cpu, waker))

    def hold(self, cpu):
        task, handlers = self.running[cpu], self.handlers[cpu]
        holder = ("task", f"t{task.pid}") if task else ("idle", None)
        if handlers:
            holder = handlers[-1][0], handlers[-1][1][3]
        self.holders[cpu].append((self.now, *holder))

    def wake(self, cpu, task, target):
        names = f"comm=t{task.pid} pid={task.pid} prio={task.prio}"
        self.emit(cpu, f"sched_waking: {names} target_cpu={task.cpu:03}")
        task.cpu, handlers = target, self.handlers[cpu]
        self.enter(task, "R", handlers[-1][1][3] if handlers else self.running[cpu])
        self.emit(cpu, f"sched_wakeup: {names} target_cpu={target:03}")

    def switch(self, cpu, state):
        queued = [t for t in self.tasks if t.state in ("R", "R+") and t.cpu == cpu]
        prev, next_ = self.running[cpu], self.rng.choice(queued) if queued else None
        if not next_ and (not prev or state == "R+"):
            return
        sides = [(f"t{t.pid}", t.pid, t.prio) if t else (f"swapper/{cpu}", 0, 120) for t in (prev, next_)]
        self.emit(cpu, "sched_switch: prev_comm={} prev_pid={} prev_prio={} prev_state={} ==> next_comm={} "
                       "next_pid={} next_prio={}".format(*sides[0], state if prev else "R", *sides[1]))
        if self.turn_start[cpu] is not None:
            self.turns.add((cpu, sides[0][1], ns(self.turn_start[cpu]), ns(self.now)))
        self.running[cpu], self.turn_start[cpu] = next_, self.now
        self.hold(cpu)
        if prev:
            self.enter(prev, state)
        if prev and state == "X":  # its pid is used again
            self.tasks[self.tasks.index(prev)] = Task(prev.pid, prev.prio)
        if next_:
            self.enter(next_, "Running")

    def interrupt(self, cpu):
        handlers = self.handlers[cpu]
        if handlers and (handlers[-1][0] == "hardirq" or self.rng.random() < 0.7):
            self.emit(cpu, f"{handlers[-1][1][0]}_exit: {handlers[-1][1][2]}")
            _, irq, start, inner = handlers.pop()
            self.irqs.add((cpu, irq[3], ns(start), ns(self.now), (self.now - start - inner) * 1000))
            if handlers:
                handlers[-1][3] += self.now - start
        else:
            kind = "hardirq" if handlers else self.rng.choice(list(IRQS))
            handlers.append([kind, self.rng.choice(IRQS[kind]), 0, 0])
            self.emit(cpu, f"{handlers[-1][1][0]}_entry: {handlers[-1][1][1]}")
            handlers[-1][2] = self.now
        self.hold(cpu)

    def mark(self, cpu, task):
        if task.slices and self.rng.random() < 0.55:
            self.emit(cpu, f"tracing_mark_write: E|{task.pid}")
            name, start, inner = task.slices.pop()
            self.slices.add((task.pid, name, ns(start), ns(self.now), (self.now - start - inner) * 1000,
                             len(task.slices)))
            if task.slices:
                task.slices[-1][2] += self.now - start
        else:
            name = f"s{next(self.names)}"
            self.emit(cpu, f"tracing_mark_write: B|{task.pid}|{name}")
            task.slices.append([name, self.now, 0])
            self.owners[name] = task

    def step(self, cpu):
        roll, task, other = self.rng.random(), self.running[cpu], self.rng.choice(self.tasks)
        if roll < 0.3 and other.state == "S" and (task or self.handlers[cpu]):
            self.wake(cpu, other, self.rng.randrange(CPUS))
        elif roll < 0.1 and other.state in ("R", "R+") and other.cpu != cpu:
            self.emit(cpu, f"sched_migrate_task: comm=t{other.pid} pid={other.pid} prio={other.prio} "
                           f"orig_cpu={other.cpu} dest_cpu={cpu}")
            other.cpu = cpu
            other.history.append((self.now, other.state, cpu, None))
        elif roll < 0.42 or self.handlers[cpu]:
            self.interrupt(cpu)
        elif roll < 0.7 and task:
            self.mark(cpu, task)
        else:
            self.switch(cpu, self.rng.choice(["S"] * 10 + ["R+"] * 5 + ["X"]))

    def cause(self, task, us):
        """What the microsecond from `us` went on: (depth, pid, state, cause, by)."""
        for depth in count():
            at = bisect_right(task.history, us, key=lambda change: change[0])
            if not at:
                return depth, task.pid, "unknown", "unknown", None
            _, state, cpu, _ = task.history[at - 1]
            if state != "S":
                holders = self.holders[cpu]
                _, kind, by = holders[bisect_right(holders, us, key=lambda holder: holder[0]) - 1]
                if state == "Running":
                    return depth, task.pid, "running", *(("self", None) if kind == "task" else (kind, by))
                return depth, task.pid, "runnable", kind, by
            waker = task.history[at][3]
            if not isinstance(waker, Task):
                return depth, task.pid, "sleeping", "sleep", waker
            task = waker

    def text(self, lose=None):
        """`lose` is a CPU and two times: its events between them are lost, as trace_pipe tells it."""
        lines, lost = [], 0
        for time, cpu, line in self.lines:
            # A sched_wakeup goes with its sched_waking. Alone, it starts the wait by the first rule.
            if lose and cpu == lose[0] and (lose[1] <= time < lose[2] or lost and "sched_wakeup:" in line):
                lost += 1
                continue
            if lost and cpu == lose[0]:
                lines.append(f"CPU:{cpu} [LOST {lost} EVENTS]")
                lost = 0
            lines.append(line)
        return "".join(line + "\n" for line in lines).encode()
