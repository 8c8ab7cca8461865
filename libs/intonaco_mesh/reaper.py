"""Outlives a launcher that is killed outright, just long enough to end its children.

Reads a process id per line. When its input closes, it ends those that still run.
"""

import sys
from contextlib import suppress

import psutil


def stop(processes: list[psutil.Process], grace_s: float) -> None:
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):  # psutil notices a reused id, too
                send(process)
        processes = psutil.wait_procs(processes, grace_s)[1]


if __name__ == "__main__":
    children = []
    for line in sys.stdin:
        with suppress(psutil.NoSuchProcess):
            children.append(psutil.Process(int(line)))
    stop(children, 3)
