"""The manual against the product: options, examples and markup."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT, DATA = Path(os.environ["ROOT"]), Path(os.environ["DATA"])
TOOLS = sorted(path.stem for path in ROOT.glob("cmd/tk-*.c"))
PAGES = sorted(ROOT.glob("man/*.[157]"))
COMMON = {"output", "quiet", "help", "version"}


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def table(tool):
    rows = [line.split("\t") for line in output(tool, "--describe").splitlines()[1:]]
    return {name: letter for name, letter, _, _ in rows}


def documented(page, section):
    text = re.search(rf"^\.Sh {section}\n(.*?)^\.Sh ", page.read_text(), re.M | re.S)[1]
    items = re.findall(r"^\.It (?:Fl (\w) , )?Fl -([\w-]+)", text, re.M)
    return {name: letter or "-" for letter, name in items}


def commands(text):
    """Lines that start with `$ `, with those that continue them."""
    return re.findall(r"^\$ ((?:.*[|\\]\n)*.*)", text, re.M)


def plain(roff):
    for escape, character in (r"\&", ""), (r"\-", "-"), (r"\(dq", '"'), (r"\(aq", "'"), (r"\e", "\\"):
        roff = roff.replace(escape, character)
    return roff


class Manual(unittest.TestCase):
    def run_examples(self, source, examples):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(self.samples.name, folder, dirs_exist_ok=True)
            for example in examples:
                if re.search(r"\btk[- ]record\b", example):
                    continue  # it would trace this machine
                result = subprocess.run(["bash", "-o", "pipefail", "-c", example], cwd=folder, timeout=60,
                                        stdin=subprocess.DEVNULL, capture_output=True)
                complaint = f"{source}: {example}\n{result.stderr.decode()}"
                self.assertIn(result.returncode, (0, 3) if "--fail" in example else (0,), complaint)
                self.assertNotRegex(result.stderr.decode(), "no event matches|no record has", complaint)

    @classmethod
    def setUpClass(cls):
        cls.samples = tempfile.TemporaryDirectory()
        cls.addClassCleanup(cls.samples.cleanup)
        subprocess.run("""set -e; mkdir runs; cp -r $DATA/ctf-ust ust; cp $DATA/*.txt .
            printf '%s\\n' _ts,_event,_pid 1000,syscall_entry_read,7 9000,syscall_exit_read,7 > kernel
            for name in trace runs/run01 runs/run12; do cp $DATA/board.dat $name.dat; done
            trace-cmd report -N -t trace.dat > trace.txt; tk-read trace.dat -o trace.tk""",
                       shell=True, cwd=cls.samples.name, check=True)

    def test_each_page_has_the_options_of_its_table(self):
        for tool in TOOLS:
            own = {name: letter for name, letter in table(tool).items() if name not in COMMON}
            self.assertEqual(documented(ROOT / "man" / f"{tool}.1", "OPTIONS"), own, tool)
        self.assertEqual(set(documented(ROOT / "man/tk.7", "COMMON OPTIONS")), COMMON)

    def test_help_has_examples_first_and_every_option(self):
        for tool in TOOLS:
            text = output(tool, "--help")
            self.assertLess(text.index("Examples:"), text.index("Usage:"))
            for name in table(tool):
                self.assertIn(f"--{name} ", text)

    def test_the_tour_and_the_completions_name_every_command(self):
        for tool in TOOLS:
            for path in "man/tk.7", "README.md", "completions/tk.bash", "completions/_tk":
                self.assertIn(tool, (ROOT / path).read_text(), path)
            self.assertIn(f" {tool[3:]}", (ROOT / "completions/tk.fish").read_text())

    def test_the_examples_of_the_pages_run(self):
        for page in PAGES:
            examples = commands(plain(page.read_text()))
            self.assertTrue(examples or page.suffix != ".1", page.name)
            self.run_examples(page.name, examples)

    def test_the_examples_of_the_readme_and_of_help_run(self):
        self.run_examples("README.md", commands((ROOT / "README.md").read_text()))
        for tool in TOOLS:
            block = output(tool, "--help").split("Examples:\n")[1].split("\n\n")[0]
            self.run_examples(tool, re.findall(r"^  ((?:.*[|\\]\n)*.*)", block, re.M))

    @unittest.skipUnless(shutil.which("mandoc"), "mandoc is not installed")
    def test_the_markup_is_clean(self):
        report = subprocess.run(["mandoc", "-Tlint", *PAGES], capture_output=True, text=True).stdout
        # mandoc looks for the pages that are referred to among those that are installed.
        problems = [line for line in report.splitlines() if not re.search("not found|mandoc.db", line)]
        self.assertEqual(problems, [])
        for page in PAGES:
            for name, section in re.findall(r"^\.(?:It )?Xr (tk\S*) (\d)", page.read_text(), re.M):
                self.assertIn(ROOT / "man" / f"{name}.{section}", PAGES, page.name)


if __name__ == "__main__":
    unittest.main()
