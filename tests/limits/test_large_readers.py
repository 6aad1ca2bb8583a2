"""As test_limits_readers.py, for the limits that take long to reach."""
import tempfile
import unittest
from pathlib import Path

import ctf_maker
from capped import Capped


class Large(Capped):
    def in_memory(self):
        """A disk can take minutes to remove so many files."""
        folder = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def test_ctf_folders(self):
        root = self.in_memory()
        for number in range(100001):
            (root / str(number)).mkdir()
        self.refused(100, f"capped tk-read {root}", "limit of 100000 folders")

    def test_ctf_stream_files(self):
        trace = ctf_maker.Trace(self.in_memory() / "t", {"e": "u8 n;"})
        trace.add_packet(0, [(1, "e", b"1")])
        for cpu in range(1, 65537):
            (trace.folder / f"channel_{cpu}").hardlink_to(trace.folder / "channel_0")
        self.refused(100, f"capped tk-read {trace.folder}", "limit of 65536 stream files")

    def test_a_list_of_long_paths(self):
        self.refused(400, "yes $long | capped tk-read --file-list -", "or of 256 MiB")

    def test_task_names(self):
        wakes = 'table _ts,_event,_cpu,_pid,_comm,pid,comm,prio "1,sched_waking,0,1,%d$long,%d,t,120"'
        self.refused(300, f"{wakes} | tk-read | capped tk-latency", "limit of 64 MiB of different long task")


if __name__ == "__main__":
    unittest.main()
