"""A stage lends its pages to a pipe that another stage reads, and must never change them there."""
import fcntl
import os
import subprocess
import time
import unittest
from pathlib import Path

MEBIBYTE = 1 << 20


class Pipes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """The output is CSV, since a stream's frames end wherever its writer has paused."""
        Path("long.csv").write_text("n,m\n" + "".join(f"{n},{n ** 3}\n" for n in range(500_000)))
        subprocess.run(["tk-read", "long.csv", "-o", "long.tk"], check=True)
        cls.command = ["tk-print", "--csv", "-f", "n,m", "long.tk"]
        cls.expected = Path("long.csv").read_bytes()

    def test_a_stage_that_falls_behind(self):
        with subprocess.Popen(self.command, stdout=subprocess.PIPE) as first, subprocess.Popen(
                ["tk-read"], stdin=first.stdout, stdout=subprocess.PIPE) as second:
            got = b""
            while piece := second.stdout.read(MEBIBYTE):
                got += piece
                time.sleep(0.01)
        self.assertEqual((first.returncode, second.returncode), (0, 0))
        self.assertTrue(subprocess.check_output(self.command[:-1], input=got) == self.expected)

    def splice_the_rest(self, source):
        """Keeps every page in other pipes until the writer has ended."""
        pipes, moved = [], 1
        while moved:
            pipes.append(os.pipe())
            fcntl.fcntl(pipes[-1][1], fcntl.F_SETPIPE_SZ, MEBIBYTE // 4)
            moved = os.splice(source, pipes[-1][1], MEBIBYTE // 4)
            os.close(pipes[-1][1])
        pieces = [os.read(each, MEBIBYTE) for each, _ in pipes]
        for each, _ in pipes:
            os.close(each)
        return b"".join(pieces)

    def test_a_reader_that_splices(self):
        with subprocess.Popen(self.command, stdout=subprocess.PIPE) as writer:
            self.assertTrue(self.splice_the_rest(writer.stdout.fileno()) == self.expected)

    def test_one_that_takes_over_from_a_stage(self):
        with subprocess.Popen(self.command, stdout=subprocess.PIPE) as writer:
            subprocess.run("tk-read | tk-select --head 150000 true", shell=True, stdin=writer.stdout,
                           stdout=subprocess.DEVNULL, check=True)
            rest = self.splice_the_rest(writer.stdout.fileno())
        self.assertGreater(len(rest), 2 * MEBIBYTE)
        self.assertTrue(self.expected.endswith(rest))


if __name__ == "__main__":
    unittest.main()
