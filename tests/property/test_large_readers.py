"""As test_limits_readers.py, for the limits that take long to reach."""
import os
import unittest

import ctf_maker
from capped import Capped
from uses import HOME


class Large(Capped):
    def test_ctf_folders(self):
        for number in range(100001):
            os.mkdir(self.folder / str(number))
        self.refused(100, "capped tk-read .", "limit of 100000 folders")

    def test_ctf_stream_files(self):
        trace = ctf_maker.Trace(HOME / "streams", {"e": "u8 n;"})
        for cpu in range(65537):
            trace.add_packet(cpu, [(1, "e", b"1")])
        self.refused(100, f"capped tk-read {trace.folder}", "limit of 65536 stream files")

    def test_a_list_of_long_paths(self):
        self.refused(400, "yes $long | capped tk-read --file-list -", "or of 256 MiB")

    def test_task_names(self):
        wakes = 'table _ts,_event,_cpu,_pid,pid,comm,prio "1,sched_waking,0,1,%d,%d$long,120"'
        self.refused(300, f"{wakes} | tk-read | capped tk-latency", "limit of 64 MiB of different long task")


if __name__ == "__main__":
    unittest.main()
