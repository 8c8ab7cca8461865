"""Fit the times of taps to a grid, or say where in the recording they stop fitting."""

from collections.abc import Sequence

import numpy as np

from intonaco_acoustic.grid import Grid
from intonaco_io.arrays import Flags, Floats, Indices
from intonaco_io.errors import InputError

_PAUSE = 1.6  # beats: longer than this is the end of a row, or a missed tap
_MOST_HINTS = 6


def clock(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s, 2), 60)
    return f"{minutes:.0f}:{seconds:05.2f}"


def corrected(
    time_s: Floats, skip_at_s: Sequence[float], missed_at_s: Sequence[float], duration_s: float
) -> Floats:
    for at_s in (*skip_at_s, *missed_at_s):
        if not 0 <= at_s <= duration_s:
            raise InputError(
                f"{at_s:g} s is outside the recording, which ends at {clock(duration_s)}"
            )
    for at_s in skip_at_s:
        if not len(time_s) or np.abs(time_s - at_s).min() > 0.5:
            raise InputError(f"no tap was heard within half a second of {clock(at_s)}, to skip")
        time_s = np.delete(time_s, np.abs(time_s - at_s).argmin())
    return np.sort(np.r_[time_s, missed_at_s])


def fit_to_grid(time_s: Floats, grid: Grid) -> Flags:
    """Refuse a count that does not fit. Otherwise, mark taps that may be one place out."""
    if len(time_s) < 3:
        if len(time_s) == grid.count:
            return np.zeros(grid.count, dtype=bool)
        raise InputError(
            f"heard {len(time_s)} taps, but a {grid} grid has {grid.count}. "
            "Taps must stand clear of the room's noise: hold the microphone closer"
        )
    gaps = np.diff(time_s)
    beats = gaps / _beat(gaps)
    runs = np.diff(np.r_[0, np.flatnonzero(beats > _PAUSE) + 1, len(time_s)])
    if len(runs) > 2 and grid.columns % grid.rows and np.mean(runs == grid.rows) > 0.7:
        raise InputError(
            f"the pauses come after every {grid.rows} taps, but a {grid} grid has {grid.columns} "
            f"in a row. Columns come first: is it {grid.rows}x{grid.columns}?"
        )
    paused_rows = np.sum(runs == grid.columns) >= max(grid.rows / 2, 2)
    if len(time_s) != grid.count:
        hints = _hints(time_s, beats, grid, paused_rows)
        raise InputError(
            f"heard {len(time_s)} taps, from {clock(time_s[0])} to {clock(time_s[-1])}, "
            f"but a {grid} grid has {grid.count}.\n"
            + "".join(f"  {hint}\n" for hint in hints[:_MOST_HINTS])
            + "Listen there. --skip-at TIME drops a sound; --missed-at TIME stands in for a tap."
        )

    misplaced = np.zeros(grid.count, dtype=bool)
    if paused_rows:
        row_ends = beats[grid.columns - 1 :: grid.columns] > _PAUSE
        early_or_late = (
            np.maximum(
                beats[grid.columns - 2 :: grid.columns][: len(row_ends)],
                beats[grid.columns :: grid.columns],
            )
            > _PAUSE
        )
        for row in np.flatnonzero(~row_ends & early_or_late):
            misplaced[row * grid.columns : (row + 2) * grid.columns] = True
    elif np.quantile(np.abs(beats - 1), 0.8) < 0.2:  # only a steady rhythm can show a slip
        strays = _strays(beats)
        holes = np.flatnonzero(np.abs(beats - 2) < 0.3) + 1
        for stray, hole in zip(strays, holes[holes % grid.columns != 0], strict=False):
            misplaced[min(stray, hole) : max(stray, hole) + 1] = True
    return misplaced


def _beat(gaps: Floats) -> Floats:
    """The usual gap around each gap: people slow down as they tire."""
    padded = np.pad(gaps, 7, mode="reflect")
    return np.asarray(
        np.median(np.lib.stride_tricks.sliding_window_view(padded, 15), axis=1) + 1e-9
    )


def _strays(beats: Floats) -> Indices:
    """Sounds squeezed between two taps that are only one beat apart."""
    span = beats[:-1] + beats[1:]
    padded = np.r_[np.inf, span, np.inf]
    return np.flatnonzero((span < 1.35) & (span <= padded[:-2]) & (span < padded[2:])) + 1


def _hints(time_s: Floats, beats: Floats, grid: Grid, paused_rows: np.bool_) -> list[str]:
    """The likeliest places for the count to have gone wrong."""
    hints: list[tuple[float, str]] = []
    surplus = len(time_s) - grid.count
    for tap in _strays(beats).tolist():
        at = clock(time_s[tap])
        text = f"near {grid.place(tap)}: a sound at {at} is off the beat (--skip-at {at})"
        hints.append((1 if surplus > 0 else 3, text))

    row_start, row = 0, 1
    for tap in (np.flatnonzero(np.r_[beats, np.inf] > _PAUSE) + 1).tolist():
        count, last = tap - row_start, tap == len(time_s)
        row_ends = last or (
            count >= grid.columns - 2 and (paused_rows or count % grid.columns == 0)
        )
        if not row_ends or (
            paused_rows and not last and count == grid.columns - 2 and beats[tap - 1] < 2.4
        ):
            before, after = time_s[tap - 1 : tap + 1]
            text = (
                f"near {grid.place(tap)}: nothing between {clock(before)} and {clock(after)}, "
                f"{beats[tap - 1]:.1f} beats (--missed-at {clock((before + after) / 2)})"
            )
            if count > 2 or row > 1 or surplus < 0:
                hints.append(((1 if surplus < 0 else 4) + abs(beats[tap - 1] - 2) / 10, text))
            elif surplus > 0:
                hints.append(
                    (1, f"{count} sounds up to {clock(before)} come before the tapping starts")
                )
                row_start = tap
            continue
        if paused_rows and count % grid.columns:
            span = f"from {clock(time_s[row_start])} to {clock(time_s[tap - 1])}"
            what = f"row {row}" if row <= grid.rows else "after the last row"
            hints.append(
                (0, f"{what}, {span}: {count} taps, not {grid.columns * (row <= grid.rows)}")
            )
        row_start, row = tap, row + max(round(count / grid.columns), 1)

    if not any(rank < 2 for rank, _ in hints):
        ending = (
            f"stops at {grid.place(len(time_s) - 1)}"
            if surplus < 0
            else f"fills the grid at {clock(time_s[grid.count - 1])}"
        )
        hints.append(
            (2, f"the rhythm shows no slip, so look at the start and the end: it {ending}")
        )
    return [text for _, text in sorted(hints, key=lambda hint: hint[0])]
