"""Every tool, with a failed allocation at each site in turn."""
import os
import shutil
import unittest
from pathlib import Path

from uses import (ALL, CTF, CTF_BY_LIBRARY, HOME, SANITIZED, SPLIT, USES, Case, contents, make_inputs,
                  meaning, sample)

SHIM = Path(os.environ["BUILD"], "tests", "failing_malloc.so")
LOG = HOME / "sites"


def setUpModule():
    make_inputs()


@unittest.skipIf(SANITIZED, "the sanitizers have an allocator of their own")
class Memory(Case):
    def attempt(self, use, program, site):
        """Returns the result, what the run has left in its folder, and how many sites it met."""
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        LOG.write_bytes(b"")
        env = {"LD_PRELOAD": str(SHIM), "TK_FAIL_PROGRAM": program, "TK_FAIL_SITE": site,
               "TK_FAIL_LOG": str(LOG)}
        result = self.call(*use.words, *[] if use is SPLIT else ["-o", "out"], use.path, env=env)
        left = {name: data and meaning(data) for name, data in contents(self.folder).items()}
        return result, left, LOG.stat().st_size

    def check(self, use, program, wanted, phase=0):
        result, whole, count = self.attempt(use, program, "0")
        self.assertEqual(result.status, 0, result.errors)
        self.assertGreater(count, 5)
        # libbabeltrace2 does not tell why it failed, and glibc has no error but EAGAIN for a thread.
        refusals, cause = 0, "" if program == "tk-ctf-worker" else "memory|start a thread"
        for index in sample(count, wanted, phase):
            # Memory may come back, or stay short while the failure is dealt with.
            for site in [f"{index + 1}", f"{index + 1}+"][0 if ALL else index % 2:][:2 if ALL else 1]:
                with self.subTest(f"{use}, site {site}"):
                    result, left, _ = self.attempt(use, program, site)
                    if result.status:
                        self.assert_failed(result, cause)
                        refusals += 1
                    self.assertEqual(left, {} if result.status else whole, result.errors)
        self.assertGreater(refusals, 0)

    def test_each_site_in_turn(self):
        for phase, (use, trying) in enumerate(self.each([*USES, SPLIT])):
            with trying:
                self.check(use, use.tool, 30, phase)

    def test_reading_ctf(self):
        self.check(CTF, "tk-read", 15)

    def test_the_ctf_worker(self):
        self.check(CTF_BY_LIBRARY, "tk-ctf-worker", 15)

    def test_the_ctf_worker_fails_again_while_it_reports_a_crash(self):
        for site in range(8, 18):
            result, left, _ = self.attempt(CTF_BY_LIBRARY, "tk-ctf-worker", f"{site}+")
            self.assert_failed(result, note=site)
            self.assertEqual(left, {})

    def test_the_reader_that_tk_sql_starts(self):
        self.check(next(use for use in USES if use.tool == "tk-sql"), "tk-read", 15)


if __name__ == "__main__":
    unittest.main()
