"""From pictures to the sides that can guide a separation, with a refusal where none can."""

from collections.abc import Callable
from dataclasses import dataclass

from intonaco_imaging.registration.check import misalignment_px
from intonaco_imaging.separation.regression import Evidence
from intonaco_imaging.separation.sides import Side, laid_over, learn_sides
from intonaco_imaging.separation.views import Flip, Overview, View
from intonaco_io.errors import InputError
from intonaco_io.rasters import Picture
from intonaco_io.threads import on_one_thread

_LEAST_SIDE_PX, _MOST_ELONGATION = 64, 40
_NOTED_FROM_PX = 1.5
_USUAL_FLIPS: dict[str, Flip] = {"front": "none", "back": "left-right"}
_FLIP_WORDS = {
    "left-right": "mirrored left to right",
    "top-bottom": "mirrored top to bottom",
    "both": "turned by half a turn",
}
_CAUSES = (
    "it shows another painting or only bare support, or is not aligned "
    "(`intonaco image register` aligns it)"
)


@dataclass(frozen=True)
class Study:
    view: View
    xray: Overview
    photographs: dict[str, View]  # all that were given, by the name of their side
    evidence: dict[str, Evidence]
    sides: dict[str, Side]  # those that explain something
    notes: list[str]


@on_one_thread
def study_of(
    xray: Picture,
    photographs: dict[str, tuple[Picture, Flip | None]],
    seed: int,
    progress: Callable[[float], None],
) -> Study:
    """`photographs` has "front", and perhaps "back". A flip of None is to be found."""
    _check(xray, [picture for picture, _ in photographs.values()])
    view = View.of(xray, is_photograph=False)
    overview = view.overview()
    overview.check_shows_something(xray.name)
    laid: dict[str, tuple[View, Overview]] = {}
    for name, (picture, flip) in photographs.items():
        progress(0.1 + 0.2 * len(laid))
        laid[name] = laid_over(
            overview, View.of(picture, is_photograph=True), flip, _USUAL_FLIPS[name]
        )
    views = {name: it[0] for name, it in laid.items()}
    notes = [note for it in views.values() for note in _checked_alignment(it.picture, view)]

    evidence: dict[str, Evidence] = {}
    while True:
        progress(0.5)
        sides = dict(zip(laid, learn_sides(overview, list(laid.values()), seed), strict=True))
        evidence |= {name: side.evidence for name, side in sides.items()}
        if not (idle := [name for name in sides if not evidence[name].is_real]):
            break
        del laid[idle[-1]]  # one at a time: of two alike, neither adds to the other
        if not laid:
            names = " and ".join(it.picture.name for it in views.values())
            verb = "explain" if len(views) > 1 else "explains"
            raise InputError(f"{names}: {verb} nothing of {xray.name}. Perhaps {_CAUSES}")

    notes += [
        f"{side.view.picture.name} matches only the radiograph's coarser detail. Unless the "
        "radiograph is blurred, align them better with `intonaco image register`."
        for side in sides.values()
        if side.is_out_of_focus
    ]
    if all(side.is_negative for side in sides.values()):
        notes.append(
            f"Light paint is dark in {xray.name}. If it shows dense matter as dark, invert it "
            "first: the parts' broad tones are judged on dense matter being light."
        )
    for name, photograph in views.items():
        file = photograph.picture.name
        if name not in sides:
            notes.append(
                f"{file} explains nothing of the radiograph, and was left out: the {name} is "
                f"only what the other photograph does not explain. Perhaps {_CAUSES}."
            )
        elif photographs[name][1] is None and (name, photograph.flip) != ("front", "none"):
            how = _FLIP_WORDS.get(photograph.flip, "as it is, not mirrored")
            notes.append(
                f"{file} fits the radiograph {how}, and was used so; --{name}-flip overrules that."
            )
    return Study(view, overview, views, evidence, sides, notes)


def _checked_alignment(photograph: Picture, xray: View) -> list[str]:
    distance = misalignment_px(photograph, xray.picture)
    if distance is None or distance < _NOTED_FROM_PX:
        return []
    fault = f"lies about {distance:.1f} pixels from its place in {xray.picture.name}"
    # Past this, the overview's edges no longer meet, and densities come out too weak.
    if distance > _NOTED_FROM_PX * max(2, xray.factor):
        raise InputError(f"{photograph.name}: {fault}; align it with `intonaco image register`")
    return [f"{photograph.name} {fault}, so edges leave ghosts; `intonaco image register` helps."]


def _check(xray: Picture, photographs: list[Picture]) -> None:
    if xray.tones.space == "CMYK":
        raise InputError(f"{xray.name}: is CMYK, whose inks do not add up; save it as grey")
    short, long = sorted((xray.width, xray.height))
    if short < _LEAST_SIDE_PX or long > _MOST_ELONGATION * short:
        raise InputError(
            f"{xray.name}: is {xray.width} x {xray.height} pixels; to be learnt from, it must be "
            f"at least {_LEAST_SIDE_PX} across, and at most {_MOST_ELONGATION} times as long"
        )
    for picture in photographs:
        if (picture.width, picture.height) != (xray.width, xray.height):
            raise InputError(
                f"{picture.name}: is {picture.width} x {picture.height} pixels, but {xray.name} is "
                f"{xray.width} x {xray.height}; align them with `intonaco image register`"
            )
