tk-info.

## traces, events, fields and counters
$ { story '10 waking 7' lost '20 waking 8 @1' '35 note v={1 2} s=x'  '40 note s=5'; echo stray; } > a; printf 'x,y\n0.5,0x1\n' > b
$ tk-read a b | tk-info
trace     records  cpus         first          last  length
a               4     2  1.000010000s  1.000040000s    30us
b               1
2 traces        5

event         records  fields
note                2  v:int[] s:int|string
sched_waking        2  comm:string pid:int prio:int target_cpu:int
row                 1  x:float y:hex

envelope: _ts:time _cpu:int _pid:int _comm:string _context:string _irqs_off:int _preempt_count:int

counter        value  meaning
lost_gaps          1  gaps where events are missing (first at a)
lost_events       40  events known to be lost
skipped_lines      1  lines that are not events (first at a:6)

## what a stream lacks, and its clock
$ printf 't-1 [000] %s\n' '1000: up: n=1' '1500: down: n=2' '1600: down: n=1' '4000: other: n=3' > t
$ tk-read -q -e up,down t | tk-sort --head 2 n | tk-info | sed '/^event/,$d'
trace  records  cpus  first  last     length
t            2     1   1000  4000  3000ticks

clock:      ticks of unknown length, which tk-read --clock-rate HZ converts
left out:   other
thinned:    (all events)
reordered:  the records are not in the order in which they happened

## names for scripts
$ printf '_ts,_event,a,b\n1,y,1,\n2,x\033,1,2\n' | tk-read > t.tk; tk-info --events t.tk; tk-info --fields t.tk | xargs
$ story lost '1 waking 1' | tk-read | tk-info --events | xargs; tk-info --events --fields t.tk; echo $?
x\x1b
y
_event _trace _ts a b
_lost sched_waking
2

## an empty result shows what it would have held
$ story '1 switch 0 R 2' '2 waking 1' | tk-read | tk-latency > t.tk; tk-info --events t.tk; tk-info t.tk | grep -c '^latency  *0  pid comm'
latency
1

## a failed input prints nothing
$ tk-read none | tk-info; echo $?
1
