"""Gives each run in a folder a hash that make can use as a name, and prints the hashes.

In the work folder it keeps HASH.name for each run and index.json for all, and removes the files of
runs that are gone or have changed. A file is written only if it would differ, so that make sees no
change where there is none.
"""
import argparse
import hashlib
import json
import os
import re
import sys
from pathlib import Path


def identify(trace: Path, query: str) -> str:
    """Times are compared for equality, since a trace that rsync brings may be older than the page."""
    parts = [trace, *sorted(trace.rglob("*"))] if trace.is_dir() else [trace]
    facts = [(str(part), part.stat().st_size, part.stat().st_mtime_ns) for part in parts if part.is_file()]
    return hashlib.sha256(ascii((trace.name, facts, query)).encode()).hexdigest()[:20]


def update(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        path.write_bytes(content)


def list_runs(traces: Path, work: Path, query: str, budget: str) -> list[str]:
    runs = {identify(trace, query): trace.name for trace in sorted(traces.iterdir())
            if not trace.name.startswith(".") and trace not in work.parents}
    if not runs:
        sys.exit(f"{traces} holds no traces")
    work.mkdir(parents=True, exist_ok=True)
    for path in work.iterdir():
        if re.fullmatch(r"[0-9a-f]{20}\.(name|tk|why|log)", path.name) and path.stem not in runs:
            path.unlink()
    for key, name in runs.items():
        update(work / f"{key}.name", os.fsencode(name))
    update(work / "index.json", json.dumps({"folder": str(traces), "budget": budget, "runs": runs}).encode())
    return list(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("traces", "work", "query", "budget"):
        parser.add_argument(name)
    given = parser.parse_args()
    try:
        print(*list_runs(Path(given.traces).resolve(), Path(given.work).resolve(), given.query, given.budget))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
