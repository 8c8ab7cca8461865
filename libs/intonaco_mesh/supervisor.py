"""Keeps child processes running, and leaves none behind."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from intonaco_io.errors import IntonacoError

_LARGEST_LOG_BYTES = 50 << 20
_READY_WITHIN_S = 90


@dataclass
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    is_ready: Callable[[], bool]
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    restart_at: float | None = None
    pause_s: float = 0


class Supervisor:
    def __init__(self, children: Sequence[Child], logs: Path, tell: Callable[[str], None]) -> None:
        """Children are stopped in reverse order, so list the servers first."""
        self._children, self._logs, self._tell = children, logs, tell

    def __enter__(self) -> Self:
        self._logs.mkdir(exist_ok=True)
        self._reaper = subprocess.Popen(
            [sys.executable, "-P", "-m", "intonaco_mesh.reaper"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )
        return self

    def __exit__(self, *_: object) -> None:
        for child in reversed(self._children):
            if child.process:
                child.process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(5)
                child.process.kill()
                child.process.wait()
        self._reaper.communicate()

    def start(self) -> None:
        """Start them all, and wait until they answer."""
        for child in self._children:
            self._spawn(child)
        give_up, waiting = time.monotonic() + _READY_WITHIN_S, list(self._children)
        while waiting := [child for child in waiting if not child.is_ready()]:
            for child in self._children:
                if child.process and child.process.poll() is not None:
                    raise self._failure(child, "stopped while starting")
            if time.monotonic() > give_up:
                raise self._failure(waiting[0], f"did not answer within {_READY_WITHIN_S} s")
            time.sleep(0.05)

    def adopt(self, pid: int) -> None:
        """Have a process ended if this one dies."""
        assert self._reaper.stdin is not None
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(f"{pid}\n".encode())

    def tend(self) -> None:
        """Restart any child that has died: at once, or after growing pauses if it keeps dying."""
        now = time.monotonic()
        for child in self._children:
            if child.restart_at is None and child.process and child.process.poll() is not None:
                soon = now - child.started_at < 10
                child.pause_s = min(2 * child.pause_s or 0.25, 15) if soon else 0
                child.restart_at = now + child.pause_s
                self._tell(
                    f"{child.name} stopped (status {child.process.returncode}) and is being "
                    f"restarted; see {self._log(child)}"
                )
            if child.restart_at is not None and now >= child.restart_at:
                self._spawn(child)

    def _spawn(self, child: Child) -> None:
        log = self._log(child)
        if log.exists() and log.stat().st_size > _LARGEST_LOG_BYTES:
            log.replace(log.with_suffix(".old.log"))
        with log.open("ab") as output:
            # In a session of its own, so that Ctrl-C reaches only us and we stop them in order.
            child.process = subprocess.Popen(
                child.command,
                env=child.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        child.started_at, child.restart_at = time.monotonic(), None
        self.adopt(child.process.pid)

    def _log(self, child: Child) -> Path:
        return self._logs / f"{child.name}.log"

    def _failure(self, child: Child, what: str) -> IntonacoError:
        tail = self._log(child).read_text(errors="replace").splitlines()[-5:]
        return IntonacoError("\n  ".join([f"{child.name} {what}. {self._log(child)} ends:", *tail]))
