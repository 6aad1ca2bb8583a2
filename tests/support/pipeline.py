"""Running tools. A command is a list of words, or a line for bash that fails if any stage does."""
import json
import os
import subprocess

SANITIZED = bool(os.environ.get("TK_SANITIZED"))


def rounds(count):
    """The seeds below `count`, or the first third of them under the slow sanitizers."""
    return range((count + 2) // 3 if SANITIZED else count)


def run(command, data=b"", **how):
    words = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else command
    return subprocess.run(words, input=data, capture_output=True, **how)


def output(command, data=b""):
    """What it writes. It must succeed."""
    result = run(command, data)
    assert result.returncode == 0, (command, result.stderr.decode(errors="replace"))
    return result.stdout


def from_json(text):
    return [json.loads(line) for line in text.splitlines()]


def records(command, data=b""):
    """The stream that it writes, as a dict for each record. It must succeed."""
    return from_json(output(["tk-print", "--json"], output(command, data)))


def outcome(command, **how):
    """Its status, its records, even if it failed, and its messages."""
    result = run(command, **how)
    text = run(["tk-print", "--json"], result.stdout).stdout
    return result.returncode, from_json(text), result.stderr.decode(errors="replace")
