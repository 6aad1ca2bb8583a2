"""Going past a stated limit of a tool gets a clear refusal, in bounded time and memory."""
import unittest

import stream_spec as s
from capped import Capped, save
from uses import SANITIZED

heavy = unittest.skipIf(SANITIZED, "so many keys take too long under the sanitizers")


class Tools(Capped):
    def test_the_cap_on_memory_works(self):
        if SANITIZED:
            self.skipTest("the sanitizers reserve terabytes, so the other tests cap only the time")
        self.refused(40, "{ echo n; count; } | tk-read | capped tk-stats -g n count", "out of memory")

    def test_expressions(self):
        for expression, cause in [("$(endless '(' | head -c 100000)", "limit of 100"),
                                  ("a$(endless +a | head -c 100000)", "limit of 2048"),
                                  ("a =~ '(((b{99}){99}){99}){99}'", "limit of 1024 parts"),
                                  ("a =~ '$(endless '^b|' | head -c 120)b'", "limit of 32 anchors"),
                                  ("a =~ '$(endless '(' | head -c 1000)'", "limit of 16"),
                                  ("a ~ '$long'", "limit of 1024 bytes"),
                                  ("$(endless 'a=~\"b\"||' | head -c 8000)a", "limit of 64 regular"),
                                  ("sub(a, 'b', '$long') == 1", "limit of 1024 bytes")]:
            self.refused(50, f'capped tk-select "{expression}"', cause)

    def test_lists_of_fields(self):
        self.refused(50, "capped tk-sort $(names f 33)", "limit of 32")
        self.refused(50, "capped tk-join --pair a,b --on $(names f 17)", "limit of 16")
        self.refused(50, "capped tk-stats $(names p 257 | sed 's/p[0-9]*/&=count/g')", "limit of 256")
        self.refused(50, "capped tk-hist --bins 10001 n", "10000")
        self.refused(50, "capped tk-join --asof a --take $(names f 1025)", "limit of 1024 fields")
        self.refused(50, "capped tk-stats 'p99.99999999(n)'", "seven decimal places")
        self.refused(50, "capped tk-stats --every 2600000h count", "292 years")
        for words in "tk-stats count", "tk-hist n", "tk-plot n":
            self.refused(50, f"capped {words} -g $(names f 33)", " 32")

    def test_fields_of_a_result(self):
        wide = "{ echo _ts,$(names f 1000); names '' 1001; names '' 1001; } | tk-read"
        for words in "tk-join --pair row,row", "tk-select $(seq -f '-s g%g=1' 30)":
            self.refused(50, f"{wide} | capped {words}", "limit of 1024 fields")
        events = 'seq 1025 | sed "s/.*/$line e&: k=1 f&=1/" | tk-read'
        self.refused(50, f"{events} | capped tk-join --lookup - --on k /dev/null", "limit of 1024 fields")
        array = 'echo "$line e: load={$(seq -s " " 16385)}" | tk-read'
        self.refused(50, f"{array} | capped tk-print --csv", "limit of 16384 columns")

    @heavy
    def test_groups(self):
        numbers = "{ echo n; count; } | tk-read | capped"
        self.refused(600, f"{numbers} tk-stats -g n count", "limit of 4000000 groups")
        self.refused(400, f"{numbers} tk-stats 'distinct(n)'", "limit of 4000000 values")
        self.refused(700, 'table _ts,name "1,%d$long" | tk-read | capped tk-stats -g name count', "256 MiB")

    @heavy
    def test_joins(self):
        self.refused(700, 'yes "$line up: a=1" | tk-read | capped tk-join --pair up,down', "limit of 2097152")
        self.refused(700, 'yes "$line up: a=$long" | tk-read | capped tk-join --pair up,down', "512 MiB")
        self.refused(700, "{ echo n; count; } | tk-read | capped tk-join --asof row --on n --take m=n",
                     "limit of 4194304")
        self.refused(50, "story '1 a n=1' '900000 b n=1' | tk-read | capped tk-join --pair a,b --cut 1ns",
                     "limit of 10000000")

    @heavy
    def test_tasks_and_slices(self):
        wakes = "{ echo _ts,_event,_cpu,pid; count | sed s/^/1,sched_waking,0,/; } | tk-read | capped"
        cpus = "table _ts,_event,_cpu,prev_pid,prev_state,next_pid 1,sched_switch,%d,0,R,%d | tk-read"
        for tool in "tk-latency", "tk-spans":
            self.refused(1200, f"{wakes} {tool}", "limit of 1048576 live tasks")
            self.refused(100, f"{cpus} | capped {tool}", "limit of 8192 CPUs")
        for name in "draw", "$long":
            self.refused(200, f'yes "$line tracing_mark_write: B|1|{name}" | tk-read | capped tk-spans',
                         "limit of 262144, or 64 MiB")
        self.refused(50, "story '5 switch 0 R 7' '20000000 work n=1' | tk-read | capped tk-spans --cut 1ns",
                     "limit of 10000000 pieces")

    @heavy
    def test_surveys_and_headers(self):
        events = 'count | sed "s/.*/$line e&: f&=1/" | tk-read | capped'
        self.refused(200, f"{events} tk-info", "limit of 200000 names")
        self.refused(100, f"{events} tk-print --csv", "limit of 16384 columns")
        self.refused(100, f"{events} tk-print --split out", "limit of 10000 events")
        self.refused(300, f"{events} tk-sql -c 'select 1'", "limit of 20000 tables")
        self.refused(100, "table _ts,_event,_cpu 1,e,%d | tk-read | capped tk-info", "limit of 65536 CPUs")
        empty = s.header() + (s.begin() + s.frame(s.TRACE_END)) * 100001 + s.end()
        self.refused(100, f"capped tk-info {save('traces', empty)}", "limit of 100000 traces")

    def test_sql(self):
        trace = save("trace", b"n\n1\n")
        self.refused(200, f"yes 'select 1' | capped tk-sql --query-file - {trace}", "limit of 16 MiB")
        self.refused(300, f"endless 'select 1 + ' | capped tk-sql {trace}", "limit of 16 MiB")
        self.refused(200, f"""capped tk-sql -c "select $(names '1 as c' 1024)" {trace}""", "limit of 1023")
        self.refused(200, 'seq 2100 | sed "s/.*/$line e: f&=1/" | tk-read | capped tk-sql -c "select 1"',
                     "limit of 1998 fields")


if __name__ == "__main__":
    unittest.main()
