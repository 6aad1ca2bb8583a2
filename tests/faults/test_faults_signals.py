"""Every tool, on Ctrl-C and other signals. Live sources are in test_live.py."""
import os
import signal
import time
import unittest
from signal import SIGALRM, SIGHUP, SIGINT, SIGTERM, SIGXCPU
from subprocess import PIPE

from uses import (OLD, ON_STREAMS, ONE_A_TOOL, SPLIT, USES, Case, big_stream, contents, make_inputs, meaning,
                  parse, unread, wait_until, waits)


def setUpModule():
    make_inputs()


class Signals(Case):
    def start_waiting(self, data, *words, **how):
        """Returns a process that has read `data` from a pipe, and waits for more."""
        process = self.start(*words, stdin=PIPE, **how)
        process.stdin.write(data)
        wait_until(lambda: not unread(process.stdin), "the input is read")
        return process

    def start_writing(self, use, **how):
        self.out.write_bytes(OLD)
        return self.start_waiting(use.data[:len(use.data) * 2 // 3], *use.words, "-o", "out", "-", **how)

    def test_a_signal_that_ends_the_tool(self):
        cases = [(use, SIGTERM) for use in USES] + [(USES[0], other) for other in (SIGHUP, SIGALRM, SIGXCPU)]
        for use, number in cases:
            with self.trying(f"{use} on {number.name}"):
                process = self.start_writing(use)
                process.send_signal(number)
                self.assertEqual(self.end(process).status, -number)
                self.assert_untouched()

    def test_ctrl_c_that_cuts_a_file_in_a_pipe(self):
        for use, trying in self.each(use for use in USES if use.path.suffix in (".tk", ".dat", ".pftrace")):
            with trying:
                process = self.start_writing(use)
                os.killpg(process.pid, SIGINT)
                self.assertEqual(self.end(process).status, -SIGINT)
                self.assert_untouched()

    def test_ctrl_c_with_a_file_still_to_read(self):
        for use, trying in self.each(ONE_A_TOOL):
            with trying:
                self.out.write_bytes(OLD)
                words = use.words[:-1] if use.tool == "tk-diff" else use.words  # it takes just two files
                process = self.start_waiting(use.data, *words, "-o", "out", "-", big_stream())
                os.killpg(process.pid, SIGINT)
                self.assertEqual(self.end(process).status, -SIGINT)
                self.assert_untouched()

    def interrupted_stream(self, trace):
        process = self.start("tk-read", trace)
        wait_until(lambda: unread(process.stdout) > 30000, "it has begun to write")
        process.send_signal(SIGINT)
        result = self.end(process)
        self.assertEqual(result.status, -SIGINT)
        return result.output

    def test_later_stages_finish_and_print_but_keep_no_file(self):
        stream = self.interrupted_stream(big_stream())
        self.assertLess(len(stream), big_stream().stat().st_size)
        for use, trying in self.each(ONE_A_TOOL):
            with trying:
                self.out.write_bytes(OLD)
                result = self.call(*use.words, "-o", "out", "-", data=stream)
                self.assertIn(result.status, (1,) if use.tool == "tk-sql" else (-SIGINT,))
                self.assertIn("interrupted", result.errors)
                self.assert_untouched()
        result = self.call("tk-hist", "_pid", data=stream)
        self.assertEqual(result.status, -SIGINT)
        self.assertIn(b"p99", result.output)
        self.setUp()
        self.assertEqual(self.call(*SPLIT.words, data=stream).status, -SIGINT)
        self.assertEqual(contents(self.folder), {})

    def test_ctrl_c_after_the_input_has_been_read(self):
        for use, trying in self.each(map(parse, ["tk-sort _comm x", "tk-print --csv x"])):
            with trying:
                process = self.start(*use.words, big_stream())
                wait_until(lambda: unread(process.stdout) > 30000, "the result has begun")
                process.send_signal(SIGINT)
                self.assertEqual(self.end(process).status, -SIGINT)

    def test_ctrl_c_while_a_fifo_has_no_other_end(self):
        for words, status in (("-o", "out", USES[0].path), -SIGINT), (("out",), 0):
            with self.trying(words):
                os.mkfifo(self.out)
                process = self.start("tk-read", *words)
                wait_until(lambda: waits(process), "it waits")
                process.send_signal(SIGINT)
                self.assertEqual(self.end(process).status, status)

    def test_a_second_ctrl_c_kills_a_tool_that_still_waits(self):
        for use, trying in self.each(use for use in ONE_A_TOOL if use in ON_STREAMS):
            with trying:
                process = self.start_writing(use)

                def press():
                    os.killpg(process.pid, SIGINT)
                    time.sleep(0.02)
                    return process.poll() is not None
                wait_until(press, "it dies")
                self.assertEqual(self.end(process).status, -SIGINT)
                self.assert_untouched()

    def test_ignored_signals_stay_ignored(self):
        use = ON_STREAMS[-1]
        for number in SIGINT, SIGHUP:
            process = self.start_writing(use, preexec_fn=lambda: signal.signal(number, signal.SIG_IGN))
            os.killpg(process.pid, number)
            self.assertEqual(self.end(process, use.data[len(use.data) * 2 // 3:]).status, 0)
            whole = self.succeeds(*use.words, data=use.data)
            self.assertEqual(meaning(self.out.read_bytes()), meaning(whole))


if __name__ == "__main__":
    unittest.main()
