"""A loss that text tells late stands where its gap begins, however the text arrives."""
import json
import os
import random
import select
import subprocess
import unittest
from pathlib import Path

from pipeline import rounds

HEADERS = ["", "cpus=4\n", "# tracer: nop\n# entries-in-buffer/entries-written: 0/0   #P:4\n"]


def event(cpu, number):
    return f"t-5 [{cpu:03}] 1.{number:09}: e: n={number} pad={'x' * 200}\n"


def make_trace(rng, header, count):
    """The text, and each record's n or (_cpu, since, until). CPUs fall silent for up to all of it."""
    lines, places, last, speaking = [header], [], {}, [0]
    for number in range(1, count):
        if rng.random() < 4 / count:
            speaking = rng.sample(range(4), rng.randint(1, 3))
        cpu = rng.choice(speaking)
        silence = number - last.get(cpu, 0)
        if rng.random() < (0.7 if silence > 100 else 0.002) and (cpu in last or "0/0" not in header):
            lines.append(rng.choice(["CPU:{} [LOST 3 EVENTS]\n", "##### CPU {} buffer started ####\n"])
                         .format(cpu))
            since = 10**9 + last[cpu] if cpu in last else None
            places.append((last.get(cpu, 0), 1, number, (cpu, since, 10**9 + number)))
        lines.append(event(cpu, number))
        places.append((number, 0, 0, number))
        last[cpu] = number
    return "".join(lines), [place[-1] for place in sorted(places)]


def read(command):
    done = subprocess.run(f"{command} -e e,_lost | tk-print --json -f n,_cpu,since,until", shell=True,
                          capture_output=True, check=True)
    return [record.get("n") or (record["_cpu"], record.get("since"), record.get("until"))
            for record in map(json.loads, done.stdout.splitlines())]


class Gaps(unittest.TestCase):
    def test_files_give_each_gap_at_its_start(self):
        for seed in rounds(3):
            text, wanted = make_trace(random.Random(seed), HEADERS[seed % 3], 30000)
            Path("trace").write_text(text)
            for command in ("tk-read -j 1 trace", "tk-read -j 4 trace", "TK_TEXT_PATH=general tk-read trace",
                            "gzip -1 < trace > trace.gz; tk-read -j 2 trace.gz"):
                with self.subTest(seed=seed, command=command):
                    self.assertTrue(read(command) == wanted)

    def test_a_pipe_that_keeps_up_gives_the_same(self):
        text, wanted = make_trace(random.Random(5), "", 200)
        ours, theirs = os.pipe()
        os.write(theirs, text.encode())
        os.close(theirs)
        os.dup2(ours, 0)
        self.assertEqual(read("tk-read"), wanted)

    def test_without_a_scratch_file_a_late_marker_tells_its_start(self):
        lines = [event(1, 1), *(event(0, n) for n in range(2, 30000)), "CPU:1 [LOST EVENTS]\n",
                 event(1, 30000)]
        Path("trace").write_text("".join(lines))
        got = read("gzip -1 < trace > trace.gz; TMPDIR=nowhere tk-read -j 1 trace.gz")
        self.assertEqual((got[:2], len(got)), ([1, 2], 30001))
        self.assertIn((1, 10**9 + 1, 10**9 + 30000), got)

    def test_live_input_is_not_held_for_a_silent_cpu(self):
        with subprocess.Popen("tk-read | tk-print --json -f n", shell=True, bufsize=0, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as run:
            for number, cpu in enumerate([1, 0, 1, 0], 1):
                run.stdin.write(event(cpu, number).encode())
                self.assertTrue(select.select([run.stdout], [], [], 30)[0])
                self.assertEqual(json.loads(run.stdout.readline()), {"n": number})


if __name__ == "__main__":
    unittest.main()
