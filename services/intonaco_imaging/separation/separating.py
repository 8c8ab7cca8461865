"""A mixed radiograph and its photographs in, two radiographs out."""

from collections.abc import Callable
from typing import Literal

from intonaco_imaging.separation.densities import DensityModel
from intonaco_imaging.separation.parts import split_picture
from intonaco_imaging.separation.study import Study
from intonaco_io.extras import needing
from intonaco_io.rasters import Picture
from intonaco_io.threads import on_one_thread

Method = Literal["density", "paper"]


@on_one_thread
def separated(
    study: Study, method: Method, seed: int, progress: Callable[[float], None]
) -> dict[str, Picture]:
    """By name: the front, and then the back or, with no photograph of that, the hidden part."""
    if method == "paper":
        with needing("torch", "--method paper"):
            from intonaco_imaging.separation.network import train_network
        learnt, part_in = 0.7, train_network(study, seed, lambda done: progress(0.7 * done))
    else:
        model = DensityModel(study.view, study.xray, list(study.sides.values()))
        learnt, part_in = 0.1, model.first_part
    parts = split_picture(
        study.view.picture, part_in, lambda done: progress(learnt + (1 - learnt) * done)
    )
    front, other = parts if "front" in study.sides else parts[::-1]
    return {"front": front, "back" if "back" in study.photographs else "hidden": other}
