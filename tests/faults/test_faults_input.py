"""Every tool, on input that is cut short, trickles in, or loses its producer."""
import os
import unittest
from pathlib import Path

from uses import (CTF, HOME, OLD, ON_STREAMS, ONE_A_TOOL, SPLIT, USES, Case, big_stream, contents,
                  make_inputs, meaning, sample, unread, wait_until)

# These have no mark at their end, so a cut between two lines or packets leaves a good, shorter trace.
UNMARKED = ("small.txt", "small.csv", "small.pftrace")


def setUpModule():
    make_inputs()


def packet_ends(data):
    at = 0
    while at < len(data):
        size, shift, at = 0, 0, at + 1
        while shift == 0 or data[at - 1] & 0x80:
            size, shift, at = size | (data[at] & 0x7f) << shift, shift + 7, at + 1
        at += size
        yield at


class Input(Case):
    def test_the_table_has_every_tool(self):
        sources = Path(os.environ["ROOT"], "cmd").glob("tk-*.c")
        # tk-record has no input but a kernel; `make check-guest` gives it one.
        self.assertEqual({use.tool for use in USES} | {"tk-record"}, {path.stem for path in sources})

    def check_cut(self, use, size, whole):
        self.out.write_bytes(OLD)
        data, note = use.data[:size], f"cut at {size}"
        (HOME / "cut").write_bytes(data)
        with open(HOME / "cut") as file:
            way_in = {"data": data} if size % 2 else {"stdin": file}
            result = self.call(*use.words, "-o", "out", "-", **way_in)
        if result.status:
            self.assert_failed(result, note=note)
            self.assert_untouched(note)
        elif use.input == "small.pftrace":
            self.assertIn(size, packet_ends(use.data), note)
        elif use.input in UNMARKED:
            self.assertTrue(data.endswith(b"\n") or "warning" in result.errors, f"{note}: no warning")
        elif use.input == "small.html" and b"<script" not in data:
            self.assertIn("warning", result.errors, note)
        else:
            self.assertNotEqual(use.input, "small.tk", note)
            self.assertEqual(meaning(self.out.read_bytes()), whole, note)

    def test_cut_at_each_offset(self):
        for phase, (use, trying) in enumerate(self.each(USES)):
            with trying:
                whole, size = meaning(self.succeeds(*use.words, "-", data=use.data)), len(use.data)
                for cut in {0, size - 1, *sample(size, 60 if use.tool == "tk-read" else 25, phase)}:
                    self.check_cut(use, cut, whole)

    def test_a_ctf_file_cut_at_each_offset(self):
        self.out.write_bytes(OLD)
        whole = meaning(self.succeeds(*CTF.words, CTF.path))
        for path in CTF.path / "channel_1", CTF.path / "metadata":
            data = path.read_bytes()
            # An empty stream file is what LTTng leaves for a CPU on which nothing happened.
            for size in sample(len(data) - 1, 10):
                path.write_bytes(data[:size + 1])
                result = self.call(*CTF.words, CTF.path, "-o", "out")
                if result.status:
                    self.assert_failed(result, note=f"{path.name} cut at {size + 1}")
                    self.assert_untouched()
                else:
                    self.assertEqual(meaning(self.out.read_bytes()), whole, f"{path.name} cut at {size + 1}")
                    self.out.write_bytes(OLD)
            path.write_bytes(data)

    def test_split_makes_nothing_of_a_cut_stream(self):
        for size in sample(len(SPLIT.data), 20):
            self.assert_failed(self.call(*SPLIT.words, data=SPLIT.data[:size]))
            self.assertEqual(contents(self.folder), {})

    def test_one_byte_reads(self):
        for use, trying in self.each(USES):
            with trying:
                # In such a pipe each write is a packet, and a read gives one packet.
                source, sink = os.pipe2(os.O_DIRECT)
                with open(sink, "wb", 0) as pipe:
                    process = self.start(*use.words, "-o", "out", "-", stdin=source)
                    os.close(source)
                    for byte in use.data:
                        pipe.write(bytes([byte]))
                result, usual = self.end(process), self.call(*use.words, "-", data=use.data)
                self.assertEqual((result.status, result.errors), (0, usual.errors))
                self.assertEqual(meaning(self.out.read_bytes()), meaning(usual.output))

    def test_a_killed_producer(self):
        # --merge would refuse the several traces in this stream.
        for use, trying in self.each(use for use in ON_STREAMS if "--merge" not in use.words):
            with trying:
                self.out.write_bytes(OLD)
                producer = self.start("tk-read", big_stream())
                wait_until(lambda: unread(producer.stdout) > 30000, "the producer has written")
                producer.kill()
                result = self.call(*use.words, "-o", "out", "-", stdin=producer.stdout)
                self.assert_failed(result, "cut short")
                self.assert_untouched()

    def test_a_failure_reaches_the_end_of_a_pipeline(self):
        failed = self.call("tk-read", HOME / "small.txt", "missing.dat").output
        for use, trying in self.each(ON_STREAMS):
            with trying:
                result = self.call(*use.words, "-", data=failed)
                self.assertEqual(result.status, 1)
                errors = result.errors
                if result.output.startswith(failed[:8]):
                    result = self.call("tk-print", data=result.output)
                self.assert_failed(result)
                self.assertIn("missing.dat", errors + result.errors)

    def test_input_that_cannot_be_read(self):
        for use, trying in self.each(ONE_A_TOOL):
            with trying:
                self.out.write_bytes(OLD)
                self.assert_failed(self.call(*use.words, "-o", "out", "missing"), "missing: No such file")
                self.assert_failed(self.call(*use.words, "-o", "out", "."))
                self.assert_failed(self.call(*use.words, "-o", "out", "-", preexec_fn=lambda: os.close(0)),
                                   "standard input")
                self.assert_untouched()


if __name__ == "__main__":
    unittest.main()
