"""Descriptions that a library parses for us, damaged at random: tk-read either reads the trace, or says
why not and exits with 1. It never crashes or hangs. $TK_DAMAGE_ROUNDS makes the search longer."""
import os
import random
import re
import shutil
import struct
import subprocess
import tarfile
import unittest
from pathlib import Path

from datfile import Dat

DATA = Path(__file__).resolve().parent.parent / "data"
ROUNDS = int(os.environ.get("TK_DAMAGE_ROUNDS", 1))
NUMBERS = ["0", "1", "-1", "3", "7", "64", "65", "4096", "65536", "2147483648", "4294967295", "1 / 0",
           "1 % 0", "9223372036854775808", "18446744073709551615", "0x"]


def real_formats():
    """The kernel's own descriptions of its events."""
    dump = subprocess.run(["trace-cmd", "dump", "--ftrace-events", "--events", "-i", DATA / "board.dat"],
                          capture_output=True, check=True, text=True).stdout
    return re.findall(r"^name: .*?^print fmt: [^\n]*\n", dump, re.M | re.S)


def dat_with_format(description):
    """A file with one event of that description, whose fields are all zero."""
    dat = Dat(version=6, page_size=512)
    number = re.search(r"^ID: (\d{1,4})$", description, re.M)
    dat.formats["real"] = {"text": description, "system": "test"}
    dat.buffer(0).add(1, dat.int(int(number[1]) if number else 1, 2) + bytes(400))
    return dat.bytes()


def damage(rng, text):
    """Changes a few words, since a changed byte is seldom more than a syntax error."""
    words = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, way = rng.randrange(len(words)), rng.randrange(8)
        if way < 3:
            at = rng.choice([i for i, word in enumerate(words) if word[:1].isdigit()] or [at])
            words[at] = rng.choice(NUMBERS)
        elif way < 5:
            at = rng.choice([i for i, word in enumerate(words) if word[:1].isalpha()] or [at])
            words[at] = rng.choice([word for word in words if word[:1].isalpha()] or ["x"])
        elif way == 5:
            words[at:at + rng.choice([1, 2, 9])] = [rng.choice(["", *'()[]{}<>"\';:,*?\\%\0'])]
        elif way == 6:
            words[at] = "".join(words[at:at + rng.randrange(1, 9)]) * rng.choice([2, 2, 40, 3000])
        else:
            words[at + 1:] = []
    return "".join(words)


def metadata_text(data):
    """LTTng wraps it in packets with a header of 37 bytes. Without them it needs the signature."""
    text = b""
    while data.startswith(struct.pack("<I", 0x75d11d57)):
        content, size = struct.unpack_from("<II", data, 24)
        text, data = text + data[37:content // 8], data[size // 8:]
    return "/* CTF 1.8 */" + (text + data).decode()


class Descriptions(unittest.TestCase):
    def status_of(self, path, text):
        done = subprocess.run(["tk-read", "-q", "-o", os.devnull, path], capture_output=True, timeout=60)
        wanted = f"tk-read: {path}[^\n]+\n" if done.returncode else ""
        with self.subTest(text=text[:6000]):
            self.assertIn(done.returncode, (0, 1), done.stderr)
            self.assertRegex(done.stderr.decode(errors="replace"), rf"\A{wanted}\Z")
        return done.returncode

    @unittest.skipUnless(shutil.which("trace-cmd"), "trace-cmd is not installed")
    def test_formats_of_trace_dat(self):
        rng, formats, statuses = random.Random(1), real_formats(), set()
        for _ in range(150 * ROUNDS):
            text = damage(rng, rng.choice(formats))
            Path("t.dat").write_bytes(dat_with_format(text))
            statuses.add(self.status_of("t.dat", text))
        self.assertEqual(statuses, {0, 1})

    def test_metadata_of_ctf(self):
        rng, statuses = random.Random(1), set()
        shutil.copytree(DATA / "ctf-ust", "ust")
        with tarfile.open(DATA / "ctf-kernel.tar.xz") as archive:
            archive.extractall("kernel")
        for folder in "ust", "kernel":
            path = next(Path(folder).rglob("metadata"))
            path.chmod(0o644)
            original = metadata_text(path.read_bytes())
            path.write_text(original)
            self.assertEqual(self.status_of(folder, original), 0)
            for _ in range(15 * ROUNDS):
                text = damage(rng, original)
                path.write_text(text)
                statuses.add(self.status_of(folder, text))
        self.assertEqual(statuses, {0, 1})

    def test_packets_of_ctf_metadata_that_go_past_the_end(self):
        shutil.copytree(DATA / "ctf-ust", "cut")
        path = next(Path("cut").rglob("metadata"))
        path.chmod(0o644)
        whole = path.read_bytes()
        first = struct.unpack_from("<I", whole, 28)[0] // 8
        for data, offset in [(whole[:37], 0), (whole[:2000], 0), (whole[:first + 100], first),
                             (whole[:24] + struct.pack("<II", 1 << 30, 1 << 30) + whole[32:], 0),
                             (struct.pack(">I20xII", 0x75d11d57, 8000, 8000) + whole[32:900], 0)]:
            path.write_bytes(data)
            done = subprocess.run(["tk-read", "cut"], capture_output=True, timeout=60)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr.decode(), f"metadata is cut short.* offset {offset} ")


if __name__ == "__main__":
    unittest.main()
