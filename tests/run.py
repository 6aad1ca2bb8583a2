"""Runs tk's tests: run.py BUILD [WORD | -WORD]...

With words, only the files whose names hold one of them; -WORD leaves such files out. There are three kinds:

unit/test_*.c       cmocka programs, built under BUILD/tests.
cmd/*.t             a `## title`, a script in lines that start with `$ `, and what it must print. Each runs
                    under sh in an empty folder, with tk and tests/bin on PATH, $DATA set to tests/data and
                    $ROOT to the project. Standard error is shown on failure but not compared. A script that
                    calls `skip REASON` or `need PROGRAM...` can be skipped.
*/test_*.py         unittest modules, in the same environment, which can import what support/ holds. Those
                    called test_large_* take long or over 1 GB, and run only when a word holds `large`.
"""
import os
import re
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from difflib import unified_diff
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIMIT_S = 3600 if os.environ.get("TK_ALL_FAULTS") else 600  # only a hang takes this long
SKIPPED = 77
EMULATED = "TK_EMULATED" in os.environ  # by board/run, which has only the command tests
PRELUDE = f"""skip() {{ echo "$*" >&2; exit {SKIPPED}; }}
need() {{ for p; do command -v "$p" > /dev/null || skip "$p is not installed"; done; }}
"""
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def execute(command):
    """Returns the status, output and errors of a command run in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, start_new_session=True)
        try:
            out, err = process.communicate(timeout=LIMIT_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            out, err = process.communicate()
            out += b"\n(timed out)"
    return process.returncode, out.decode(errors="replace"), err.decode(errors="replace")


def run_case(name, script, wanted):
    status, got, errors = execute(["sh", "-c", PRELUDE + script])
    if status == SKIPPED:
        return [("skipped", name, errors.strip())]
    if not wanted:
        return [("failed", name, "the case expects no output, so it asserts nothing")]
    if got.strip("\n") == wanted and not SANITIZER_REPORT.search(errors):
        return [("passed", name, "")]
    if EMULATED and "left out of this build" in got + errors:
        return [("skipped", name, "needs a format that the board build leaves out")]
    diff = unified_diff(wanted.split("\n"), got.strip("\n").split("\n"), "wanted", "got", lineterm="")
    return [("failed", name, "\n".join(diff)[:4000] + "\n--- stderr\n" + errors[:4000])]


def cases(path):
    for block in ("\n" + path.read_text(encoding="utf-8")).split("\n## ")[1:]:
        title, *lines = block.split("\n")
        script = [line[2:] for line in lines if line.startswith("$ ") or line == "$"]
        wanted = [line for line in lines if not (line.startswith("$ ") or line == "$")]
        yield partial(run_case, f"{path.stem}: {title}", "\n".join(script), "\n".join(wanted).strip("\n"))


def run_program(name, command, passed, skipped):
    """Runs a file of tests, and finds the names of those that passed or were skipped in its output."""
    status, out, err = execute(command)
    results = [("passed", f"{name}: {test}", "") for test in re.findall(passed, out + err, re.M)]
    results += [("skipped", f"{name}: {test}", "") for test in set(re.findall(skipped, out + err, re.M))]
    if status or not results or SANITIZER_REPORT.search(err):
        results.append(("failed", name, (out + err)[-6000:]))
    return results


def jobs(build, arguments):
    words = [word for word in arguments if not word.startswith("-")]
    unwanted = [word[1:] for word in arguments if word.startswith("-")]

    def chosen(pattern):
        if EMULATED and not pattern.startswith("cmd/"):
            return []
        paths = [p for p in sorted(HERE.glob(pattern)) if ("large" in p.stem) == ("large" in "".join(words))]
        paths = [p for p in paths if not any(w in p.stem for w in unwanted)]
        return [p for p in paths if not words or any(w in p.stem for w in words)]

    for path in chosen("*/test_*.py"):
        yield partial(run_program, path.stem, [sys.executable, "-B", path, "-v"],
                      r"^(.+) \.\.\. ok$", r"^(.+ \.\.\. skipped.*)$")
    for path in chosen("unit/test_*.c"):
        yield partial(run_program, path.stem, [build / "tests" / path.stem],
                      r"^\[ +OK \] (.+)", r"^\[ +SKIPPED \] (\w+)$")
    for path in chosen("cmd/*.t"):
        yield from cases(path)


def main():
    build = Path(sys.argv[1]).resolve()
    os.environ.update(PATH=f"{build / 'bin'}:{HERE / 'bin'}:{os.environ['PATH']}", LC_ALL="C.UTF-8",
                      DATA=str(HERE / "data"), ROOT=str(HERE.parent), BUILD=str(build),
                      PYTHONDONTWRITEBYTECODE="1", PYTHONPATH=str(HERE / "support"))
    for name in ("COLUMNS", "MAKEFLAGS", "MAKELEVEL"):
        os.environ.pop(name, None)
    # Tests of signals must work in a background job or under nohup, which start with these ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    totals = {"passed": 0, "failed": 0, "skipped": 0}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for results in pool.map(lambda job: job(), list(jobs(build, sys.argv[2:]))):
            for outcome, name, detail in results:
                totals[outcome] += 1
                if outcome == "failed":
                    print(f"FAIL {name}\n{detail}\n", flush=True)
                elif outcome == "skipped":
                    print(f"SKIP {name} {detail}", flush=True)
    skips = f", {totals['skipped']} skipped" if totals["skipped"] else ""
    print(f"{totals['passed']} passed, {totals['failed']} failed{skips}")
    return totals["failed"] > 0 or totals["passed"] == 0


if __name__ == "__main__":
    sys.exit(main())
