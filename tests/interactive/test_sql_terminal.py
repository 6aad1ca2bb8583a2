"""tk-sql on a terminal, and under Ctrl-C."""
import os
import pty
import select
import signal
import subprocess
import termios
import time
import unittest
from pathlib import Path

TRACE = str(Path(os.environ["DATA"]) / "board.dat")
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
PROMPT = "tk-sql> "
PATIENCE_S = 60


class Terminal:
    def __init__(self, *arguments):
        self.seen = b""
        self.pid, self.fd = pty.fork()
        if not self.pid:
            os.execvpe("tk-sql", ["tk-sql", *arguments], dict(os.environ, HOME=os.getcwd(), TERM="xterm"))

    def expect(self, text):
        deadline = time.monotonic() + PATIENCE_S
        while text.encode() not in self.seen:
            if time.monotonic() > deadline or not select.select([self.fd], [], [], PATIENCE_S)[0]:
                os.kill(self.pid, signal.SIGKILL)
                raise AssertionError(f"no {text!r} in {self.seen[-500:]!r}")
            self.seen = self.seen[-500:] + os.read(self.fd, 65536)
        self.seen = self.seen.split(text.encode(), 1)[1]

    def type(self, keys):
        """At the next prompt, once the line editor has taken the terminal over."""
        self.expect(PROMPT)
        while termios.tcgetattr(self.fd)[3] & termios.ICANON:
            select.select([], [], [], 0.01)
        os.write(self.fd, keys.encode())

    def status(self):
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        os.close(self.fd)
        return status


class Shell(unittest.TestCase):
    def test_progress_editing_completion_and_history(self):
        shell = Terminal(TRACE)
        shell.expect("loading: ")
        shell.type("elect count(*) from sched_swi\t\x01s\n")
        shell.expect("3255")
        shell.type("select nonsense\n")
        shell.expect("no such column")
        shell.type("\x04")
        self.assertEqual(shell.status(), 0)
        shell = Terminal(TRACE)
        shell.type("\x1b[A\x1b[A\n")
        shell.expect("3255")
        shell.type("quit\n")
        self.assertEqual(shell.status(), 0)

    def test_perfettos_tables_are_completed(self):
        shell = Terminal("--perfetto", TRACE)
        shell.type("select count(*) * 4321 from trace_bo\t\n")
        shell.expect(" 4321  ")
        shell.type("quit\n")
        self.assertEqual(shell.status(), 0)

    def test_a_paste_is_one_query_and_a_long_result_is_capped(self):
        shell = Terminal(TRACE)
        shell.type("select count(*)\nfrom sched_switch\nwhere next_pid = 0;\n")
        shell.expect("625  ")
        shell.type("select (6 *\n")
        shell.expect("...> ")
        os.write(shell.fd, b"7000)\n")
        shell.expect("42000")
        shell.type(ENDLESS + "\n")
        shell.expect("only the first 200 rows")
        shell.type("quit\n")
        self.assertEqual(shell.status(), 0)

    def test_ctrl_c_stops_the_query_or_the_line_but_not_the_shell(self):
        shell = Terminal(TRACE, TRACE)
        shell.type("rows 0\n")
        for _ in range(2):
            shell.type(ENDLESS + "\n")
            shell.expect("trace_file_path")
            os.write(shell.fd, b"\x03")
            shell.expect("interrupted")
            shell.type("half a line")
            shell.expect("half a line")
            os.write(shell.fd, b"\x03")
        shell.type("select count(*) from latency\n")
        shell.expect("1895")
        shell.type("close\n")
        self.assertEqual(shell.status(), 0)

    def test_ctrl_c_clears_the_line_while_the_editor_is_busy(self):
        self.addCleanup(os.remove, ".editrc")
        for keys in "bind -e", "bind -v":
            Path(".editrc").write_text(keys + "\n")
            shell = Terminal(TRACE)
            for _ in range(20):
                shell.type("half a line" * 50)
                shell.expect("half")
                os.write(shell.fd, b"\x03")
            shell.type("select 6 * 7000\n")
            shell.expect("42000")
            shell.type("quit\n")
            self.assertEqual(shell.status(), 0)

    def test_ctrl_c_ends_a_query_on_the_command_line(self):
        with subprocess.Popen(["tk-sql", "-c", ENDLESS, TRACE, TRACE], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=PATIENCE_S)
        self.assertEqual(process.returncode, -signal.SIGINT)

    def test_ctrl_c_while_loading_ends_the_reader_and_leaves_no_output(self):
        os.mkfifo("trace")
        with subprocess.Popen(["tk-sql", "-c", "select 1", "-o", "out.csv", "trace"]) as process:
            with open("trace", "wb", buffering=0) as fifo:
                # Ctrl-C is the proper end of most live input, but not of a Perfetto trace.
                fifo.write(b"\n\x02P\x01" * 3)
                process.send_signal(signal.SIGINT)
                self.assertEqual(process.wait(PATIENCE_S), -signal.SIGINT)
                self.assertRaises(BrokenPipeError, fifo.write, b"x")
        self.assertEqual([name for name in os.listdir() if name not in ("trace", ".tk-sql_history")], [])


if __name__ == "__main__":
    unittest.main()
