"""One recording gives the same records as text and as trace.dat."""
import shutil
import tarfile
import unittest
from pathlib import Path

from pipeline import output, records

DATA = Path(__file__).resolve().parent.parent / "data"

# The text has a name or a hidden address where trace.dat has a number.
PRINTED_AS_WORDS = {"ret", "flags", "gfp_flags", "dev", "ioprio", "lock_addr", "hrtimer"}
# One of the two does not hold these at all.
ONLY_IN_ONE = {"_trace", "_tgid", "_comm", "__syscall_nr", "page"}
# The kernel leaves this out of the text when the call creates no file.
OPTIONAL = {("sys_enter_openat", "mode")}


class TextAndDat(unittest.TestCase):
    def assert_alike(self, dat, text, unit, lacking=()):
        self.assertEqual(len(text), len(dat))
        for ours, theirs in zip(text, dat):
            self.assertLessEqual(abs(ours["_ts"] - theirs["_ts"]), unit // 2)
            for name in {*ours, *theirs} - {"_ts", *ONLY_IN_ONE, *lacking}:
                if name in PRINTED_AS_WORDS and name in theirs and isinstance(ours.get(name), str):
                    continue
                if name in ours or (ours["_event"], name) not in OPTIONAL:
                    self.assertEqual(ours.get(name), theirs.get(name), f"{name} of {ours}")

    def test_the_kernels_text(self):
        events = set()
        with tarfile.open(DATA / "printed.tar.xz") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                Path(member.name).write_bytes(archive.extractfile(member).read())
        for path in Path().glob("*.dat"):
            with self.subTest(path.name):
                dat = records(f"tk-read {path}")
                self.assert_alike(dat, records(f"tk-read --strict {path.with_suffix('.txt')}"), 1000)
                events.update(record["_event"] for record in dat)
        self.assertGreater(len(events), 120)

    @unittest.skipUnless(shutil.which("trace-cmd"), "trace-cmd is not installed")
    def test_trace_cmds_text(self):
        Path("report").write_bytes(output(["trace-cmd", "report", "-N", "-t", DATA / "board.dat"]))
        self.assert_alike(records(["tk-read", DATA / "board.dat"]), records("tk-read --strict report"), 1,
                          lacking=["_context", "_irqs_off", "_preempt_count"])


if __name__ == "__main__":
    unittest.main()
