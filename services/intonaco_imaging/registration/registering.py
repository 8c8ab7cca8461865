"""The verdict on a registration: a warp with its error, or the reason why there is none."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from intonaco_imaging.registration.automatic import candidates
from intonaco_imaging.registration.following import Alignment, confirmed, polished
from intonaco_imaging.registration.marks import Marks, check_inside, fit_marks, misses_of
from intonaco_imaging.registration.matching import share_nearby
from intonaco_imaging.registration.patches import Overlap
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.warps import Warp
from intonaco_io.errors import InputError
from intonaco_io.threads import on_one_thread

LEAST_SIDE_PX = 48
_ASK_FOR_POINTS = "Mark four or more places that both show, and give them with --points."


@dataclass(frozen=True)
class Registration:
    warp: Warp
    overlap: Overlap
    matched: Alignment | None  # None if the warp rests on marked points alone
    error_px: float | None  # in the base's pixels
    notes: list[str] = field(default_factory=list)

    @property
    def confirmed_fraction(self) -> float:
        """Of the overlap: where nearby patches agree with the warp."""
        if not (found := self.matched):
            return 0
        points = self.overlap.grid(self.overlap.side / 24)
        return float((share_nearby(found.agreeing, found.centres, points) > 0.3).mean())


@on_one_thread
def register(
    base: Pyramid, picture: Pyramid, progress: Callable[[float], None], *, may_bend: bool = True
) -> Registration:
    """Raises InputError rather than give a warp that it cannot confirm."""
    for pyramid in (base, picture):
        if pyramid.size.min() < LEAST_SIDE_PX:
            raise InputError(
                f"{pyramid.name}: is under {LEAST_SIDE_PX} pixels across, too small to match. "
                + _ASK_FOR_POINTS
            )
    with ThreadPoolExecutor(2) as threads:  # shrinking a large picture is most of the work
        list(threads.map(lambda pyramid: pyramid.level(pyramid.side / 256), (base, picture)))
    found = candidates(base, picture, progress, may_bend=may_bend)
    if not found:
        cause = "they share too little detail"
    elif len(found) > 1 and found[1].strength > 0.8 * found[0].strength:
        cause = "it fits in more than one place, as repeated ornament does"
    elif registration := _finished(base, picture, found[0], may_bend=may_bend):
        return registration
    else:
        cause = "they match in too small a part to place the rest"
    raise InputError(
        f"{picture.name}: registration on {base.name} failed: {cause}. {_ASK_FOR_POINTS}"
    )


@on_one_thread
def register_by_marks(
    base: Pyramid, picture: Pyramid, marks: Marks, *, refine: bool, may_bend: bool
) -> Registration:
    check_inside(marks.full_names, marks.in_picture, picture.size, picture.name)
    check_inside(marks.full_names, marks.in_target, base.size, base.name)
    fitted = fit_marks(marks, "px")
    if not (overlap := Overlap.of(base, picture, fitted.matrix)):
        raise InputError(
            f"{marks.source}: no camera gives such a view; check the points, and spread them widely"
        )
    warp, notes = Warp(fitted.matrix), fitted.notes
    slack = max(0.03 * overlap.side, 3 * overlap.finest_step)
    found = confirmed(base, picture, warp, may_bend=may_bend) if refine else None
    if refine and not found:  # the points may be what is wrong
        unaided = candidates(base, picture, lambda _: None, may_bend=may_bend, rounds=3)
        found = unaided[0] if len(unaided) == 1 else None
    if found and (registration := _finished(base, picture, found, may_bend=may_bend)):
        misses = misses_of(registration.warp.matrix, fitted.marks)
        if np.median(misses) > slack:
            raise InputError(
                f"{marks.source}: the pictures themselves match {np.median(misses):.0f} px from "
                "where these points say. Check which picture each column is of, or leave out "
                "--points; --points-only overrules the pictures."
            )
        registration.notes.extend(notes)
        registration.notes.extend(
            f"{name}: is {miss:.0f} px from where the pictures match."
            for name, miss in zip(fitted.marks.full_names, misses, strict=True)
            if miss > slack
        )
        return registration
    if fitted.error is not None and fitted.error > 2 * slack:
        raise InputError(
            f"{marks.source}: registration failed: the points disagree by {fitted.error:.0f} px; "
            "check them, and that they lie on one flat surface"
        )
    if refine:
        notes.append(
            "The pictures' own detail could not refine this: it rests on the points alone."
        )
    if fitted.error is None:
        notes.append("The error is not known: it takes five well-spread points to measure it.")
    return Registration(warp, overlap, None, fitted.error, notes)


def _finished(
    base: Pyramid, picture: Pyramid, found: Alignment, *, may_bend: bool
) -> Registration | None:
    found = polished(base, picture, found, may_bend=may_bend)
    overlap = Overlap.of(base, picture, found.warp.matrix)
    error_px = float(np.square(found.errors_px).mean() ** 0.5)
    if not overlap or error_px > max(overlap.finest_step, overlap.side / 1000):
        return None
    registration = Registration(found.warp, overlap, found, error_px)
    if (share := registration.confirmed_fraction) < 0.8:
        registration.notes.append(
            f"Only {share:.0%} of the overlap has detail that both pictures share. The rest "
            "follows from that part, and may be further off: see matches.png."
        )
    if np.linalg.det(found.warp.matrix) * (found.warp.matrix[2] @ [*found.centres[0], 1]) < 0:
        registration.notes.append(f"{picture.name} is mirrored against {base.name}.")
    return registration
