"""Every tool, on a closed consumer and a full disk, and with -o on all kinds of files."""
import os
import shutil
import socket
import stat
import unittest
from resource import RLIMIT_FSIZE, RLIMIT_NOFILE

import stream_spec
from uses import (CTF, HOME, OLD, ONE_A_TOOL, SANITIZED, SPLIT, USES, Case, big_stream, contents, limiting,
                  make_inputs, meaning, parse)

NOBODY = 65534


def setUpModule():
    make_inputs()


class Faults(Case):
    def test_a_closed_consumer(self):
        for use, trying in self.each([*USES, CTF]):
            with trying:
                source, sink = os.pipe()
                os.close(source)
                result = self.call(*use.words, "-q", use.path, stdout=sink)
                os.close(sink)
                self.assertEqual((result.status, result.errors, contents(self.folder)), (0, "", {}))

    def test_a_consumer_that_leaves_ends_the_whole_pipeline(self):
        middles = ["tk-select '_pid > 0' x", "tk-join --asof sched_waking --take woken=comm x",
                   "tk-latency --pass x", "tk-spans x", "tk-sort _comm x"]
        for use, trying in self.each(map(parse, middles)):
            with trying:
                first = self.start("tk-read", "-q", big_stream())
                middle = self.start(*use.words, "-q", stdin=first.stdout)
                last = self.start("tk-print", "--json", stdin=middle.stdout)
                first.stdout.close()
                middle.stdout.close()
                self.assertEqual(last.stdout.read(1), b"{")
                last.stdout.close()
                for process in first, middle, last:
                    process.stdout = None
                    self.assertEqual(self.end(process), (0, None, ""), process.args)

    def test_a_full_device(self):
        for use, trying in self.each([*USES, CTF]):
            with trying, open("/dev/full", "wb") as full:
                self.assert_failed(self.call(*use.words, use.path, stdout=full), "standard output: No space")
                self.assertEqual(contents(self.folder), {})

    def test_a_closed_standard_output(self):
        for use, trying in self.each(ONE_A_TOOL):
            with trying:
                self.assert_failed(self.call(*use.words, use.path, preexec_fn=lambda: os.close(1)),
                                   "standard output")

    def test_a_disk_that_fills_under_the_output(self):
        for use, trying in self.each([*USES, CTF]):
            with trying:
                size = len(self.succeeds(*use.words, use.path))
                self.out.write_bytes(OLD)
                for room in 0, size // 2, size - 1:
                    self.assert_failed(self.call(*use.words, use.path, "-o", "out",
                                                 preexec_fn=limiting(RLIMIT_FSIZE, room)), "too large", room)
                    self.assert_untouched()

    def test_a_disk_that_fills_under_split(self):
        # The spool is smaller than the last of the files, which is thus what fails.
        table = b"_ts,_event,s\n1,first,x\n" + b"2,last,%s\n" % (b"y" * 99) * 99
        stream = self.succeeds("tk-read", data=table)
        how = {"data": stream, "preexec_fn": limiting(RLIMIT_FSIZE, 5000)}
        self.assert_failed(self.call(*SPLIT.words, **how), "out/last.csv: File too large")
        self.assertEqual(contents(self.folder), {})
        self.out.mkdir()
        (self.out / "first.csv").write_bytes(OLD)
        self.assert_failed(self.call(*SPLIT.words, **how), "out/last.csv: File too large")
        self.assertEqual(contents(self.out), {"first.csv": OLD})

    def test_trouble_with_the_scratch_folder(self):
        big_stream()
        spoolers = ["tk-read plain.dat", "tk-print --csv big.tk",
                    "tk-print --split out big.tk", "tk-sort --memory 1 _comm big.tk",
                    "tk-sql -c 'select count(*) from sched_switch' big.tk"]
        for use, trying in self.each(map(parse, spoolers)):
            with trying:
                for how in {"preexec_fn": limiting(RLIMIT_FSIZE, 300)}, {"env": {"TMPDIR": "missing"}}:
                    self.assert_failed(self.call(*use.words, "-", data=use.data, **how), "TMPDIR")
                    self.assertEqual(contents(self.folder), {})

    @unittest.skipIf(SANITIZED, "the sanitizers need descriptors of their own")
    def test_too_few_descriptors(self):
        for use, trying in self.each([*ONE_A_TOOL, CTF]):
            with trying:
                whole = meaning(self.succeeds(*use.words, use.path))
                self.out.write_bytes(OLD)
                for most in range(4, 100):
                    result = self.call(*use.words, use.path, "-o", "out",
                                       preexec_fn=limiting(RLIMIT_NOFILE, most))
                    if not result.status:
                        break
                    self.assert_failed(result, note=most)
                    self.assert_untouched()
                self.assertEqual(meaning(self.out.read_bytes()), whole)

    def test_wrong_usage_leaves_the_output_alone(self):
        wrong = [f"{use.tool} --no-such-option x" for use in ONE_A_TOOL]
        wrong += ["tk-select 'a ==' x", "tk-select -s a x", "tk-stats 'p200(a)' x", "tk-join --asof a x"]
        for use, trying in self.each(map(parse, wrong)):
            with trying:
                self.out.write_bytes(OLD)
                self.assertEqual(self.call(use.tool, "-o", "out", *use.words[1:]).status, 2)
                self.assert_untouched()


class Places(Case):
    """Each test is run for every tool, as `self.use`."""

    def write(self, path, **how):
        return self.call(*self.use.words, self.use.path, "-o", path, **how)

    def assert_whole(self, result, output):
        self.assertEqual(result.status, 0, result.errors)
        self.assertEqual(meaning(output() if callable(output) else output), self.whole)

    def tools(self):
        for self.use in ONE_A_TOOL:
            self.whole = meaning(self.succeeds(*self.use.words, self.use.path))
            yield self.trying(self.use)

    def test_devices(self):
        for trying in self.tools():
            with trying:
                # Named by descriptor, so that no fault could replace the machine's own devices.
                with open("/dev/null", "wb") as null, open("/dev/full", "wb") as full:
                    self.assertEqual(self.write(f"/dev/fd/{null.fileno()}", pass_fds=[null.fileno()])[:2],
                                     (0, b""))
                    self.assert_failed(self.write(f"/dev/fd/{full.fileno()}", pass_fds=[full.fileno()]),
                                       "No space")

    def test_a_fifo(self):
        for trying in self.tools():
            with trying:
                os.mkfifo(self.out)
                reader = self.start("cat", "out")
                self.assert_whole(self.write("out"), lambda: self.end(reader).output)
                self.assertTrue(self.out.is_fifo())

    def test_symbolic_links(self):
        for trying in self.tools():
            with trying:
                (self.folder / "sub").mkdir()
                (self.folder / "sub/link").symlink_to("target")
                self.out.symlink_to("sub/link")
                target = self.folder / "sub/target"
                self.assert_whole(self.write("out"), target.read_bytes)
                target.write_bytes(OLD * 1000)
                self.assert_whole(self.write("out"), target.read_bytes)
                self.assertTrue(self.out.is_symlink() and (self.folder / "sub/link").is_symlink())
                self.assertEqual(len(contents(self.folder)), 4)

    def test_places_that_cannot_be(self):
        for trying in self.tools():
            with trying:
                self.out.symlink_to("out")
                for path, cause in (("out", "symbolic links"), (".", "Is a directory"), ("no/out", "No such"),
                                    ("x" * 300, "too long")):
                    self.assert_failed(self.write(path), f"cannot write {path}: .*{cause}")
                self.assertEqual(os.listdir(self.folder), ["out"])

    def test_standard_output_by_name(self):
        for trying in self.tools():
            with trying:
                result = self.write("/dev/stdout")
                self.assert_whole(result, result.output)
                with open(self.out, "wb", 0) as file:
                    file.write(b"<")
                    result = self.write("/dev/stdout", stdout=file)
                    file.write(b">")
                written = self.out.read_bytes()
                self.assertEqual(written[:1] + written[-1:], b"<>")
                self.assert_whole(result, written[1:-1])
                # As under systemd. A socket cannot be opened by its name.
                ours, theirs = socket.socketpair()
                with ours, theirs:
                    self.assert_whole(self.write("/dev/stdout", stdout=theirs), lambda: ours.recv(1 << 20))

    def test_permissions_and_owner(self):
        owner = (NOBODY, NOBODY) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        for trying in self.tools():
            with trying:
                self.assert_whole(self.write("out", umask=0o027), self.out.read_bytes)
                self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), 0o640)
                self.out.chmod(0o764)
                os.chown(self.out, *owner)
                self.assert_whole(self.write("out", umask=0o077), self.out.read_bytes)
                now = self.out.stat()
                self.assertEqual((stat.S_IMODE(now.st_mode), now.st_uid, now.st_gid), (0o764, *owner))

    def test_a_file_with_two_names(self):
        for trying in self.tools():
            with trying:
                self.out.write_bytes(OLD * 1000)
                os.link(self.out, self.folder / "other")
                self.assert_failed(self.call(*self.use.words, "missing", "-o", "out"))
                self.assertEqual(self.out.read_bytes(), OLD * 1000)
                self.assert_whole(self.write("out"), (self.folder / "other").read_bytes)
                self.assertEqual(len(contents(self.folder)), 2)

    def test_the_input_itself_is_replaced_only_in_kind(self):
        for trying in self.tools():
            with trying:
                shutil.copy(self.use.path, self.out)
                output = self.succeeds(*self.use.words, "out")
                self.whole = meaning(output)
                result = self.call(*self.use.words, "out", "-o", "out")
                if not (output.startswith(stream_spec.MAGIC) and self.use.input.endswith(".tk")):
                    self.assertEqual((result.status, self.out.read_bytes()), (2, self.use.path.read_bytes()))
                else:
                    self.assert_whole(result, self.out.read_bytes)

    def as_a_user(self):
        """Root may write anywhere, so then the tool runs as nobody, from a copy that nobody can reach."""
        if os.geteuid():
            return {}
        HOME.chmod(0o755)
        for tool in self.use.tool, "tk-read":
            shutil.copy(shutil.which(tool), HOME)
        return {"user": NOBODY, "group": NOBODY, "extra_groups": [], "executable": HOME / self.use.tool}

    def test_what_a_user_may_not_write(self):
        for trying in self.tools():
            with trying:
                user, locked = self.as_a_user(), self.folder / "locked"
                self.folder.chmod(0o777)
                self.out.write_bytes(OLD)
                self.out.chmod(0o444)
                self.assert_failed(self.write("out", **user), "cannot write out: Permission denied")
                self.assert_untouched()
                locked.mkdir()
                (locked / "open").write_bytes(OLD * 1000)
                (locked / "open").chmod(0o666)
                locked.chmod(0o555)
                self.addCleanup(locked.chmod, 0o755)
                self.assert_failed(self.write("locked/new", **user), "cannot write locked/new: Permission")
                self.assert_failed(self.call(*self.use.words, "missing", "-o", "locked/open", **user))
                self.assertEqual(contents(locked), {"open": OLD * 1000})
                self.assert_whole(self.write("locked/open", **user), (locked / "open").read_bytes)


if __name__ == "__main__":
    unittest.main()
