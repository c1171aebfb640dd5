"""Runs `m4forge` as a user would, and measures it with all its child processes. Linux only."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

COMMAND = (sys.executable, "-m", "m4forge")


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str

    @property
    def items(self):
        return sum(task["built"] for task in json.loads(self.output)["tasks"])


def measured(*arguments, command=COMMAND, checkout=None):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        used, start, peak = cpu(), time.perf_counter(), 0
        other = {"cwd": checkout, "env": os.environ | {"PYTHONPATH": str(checkout)}}
        line, place = [*command, *map(str, arguments)], other if checkout else {}
        process = subprocess.Popen(line, stdout=out, stderr=errors, **place)
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            peak = max(peak, sum(map(megabytes, family(process.pid))))
        seconds = time.perf_counter() - start
        out.seek(0), errors.seek(0)
        if process.returncode:
            sys.exit(f"m4forge {arguments} failed:\n{errors.read()[-2000:]}")
        return Measured(seconds, cpu() - used, peak, out.read())


def family(pid):
    yield pid
    with suppress(OSError):
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in file.read_text().split():
                yield from family(int(child))


def megabytes(pid):
    """The proportional set size, which counts a shared library once over all processes."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1e3
    return 0
