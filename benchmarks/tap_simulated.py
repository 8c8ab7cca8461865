"""The tap map on simulated plaster, where the truth is exact and the physics is our own."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.report import at_least, at_most, figure, heading
from benchmarks.surveys import Known, map_known, simulated
from intonaco_acoustic.simulator import Cavity, Probe, Wall

_WALLS = 30


def run() -> None:
    heading("SIMULATED: the PICUS mock-up, 16 x 16 taps, no labels")
    known = simulated()
    mapped = map_known(known)
    at_least("AUC", float(roc_auc_score(known.truth, mapped.p_detached)), 0.98)
    held = 0
    for cavity in Wall().cavities:
        held += any(
            np.hypot(area.centre_x_mm - cavity.x_mm, area.centre_y_mm - cavity.y_mm) < 30
            and area.extent.low_m2 <= cavity.area_m2 <= area.extent.high_m2
            for area in mapped.response.areas
        )
    at_least("cavities found, with bounds that hold their area", held, 4, ".0f")

    heading(f"SIMULATED: {_WALLS} random walls, strikers and rooms of each kind, no labels")
    rng = np.random.default_rng(2027)
    scores = []
    for _ in range(_WALLS):
        width = rng.uniform(450, 1500)
        places = rng.permutation([(0.27, 0.27), (0.73, 0.27), (0.27, 0.73), (0.73, 0.73)])
        cavities = tuple(
            Cavity(width * x, width * y, width * rng.uniform(0.13, 0.36), rng.uniform(5, 25))
            for x, y in places[: rng.integers(1, 5)] + rng.uniform(-0.05, 0.05, 2)
        )
        known = _random_survey(rng, width, cavities)
        mapped, true_m2 = map_known(known), sum(cavity.area_m2 for cavity in cavities)
        total = mapped.response.total
        auc = roc_auc_score(known.truth, mapped.p_detached)
        holds = total.low_m2 <= true_m2 <= total.high_m2
        scores.append((auc, holds, total.area_m2 / true_m2, mapped.response.needs_references))
    auc, holds, ratio, asks = np.array(scores).T
    figure("with cavities: mean AUC; worst", f"{auc.mean():.3f}; {auc.min():.3f}")
    figure(
        "  bounds hold the true area; estimate over truth",
        f"{holds.mean():.0%}; {np.median(ratio):.2f}",
    )
    figure("  ask for references", f"{asks.mean():.0%}")

    sound = [map_known(_random_survey(rng, rng.uniform(450, 1500), ())) for _ in range(_WALLS)]
    at_most(
        "wholly sound: called detached, worst wall",
        max(float(np.mean(each.verdicts == "detached")) for each in sound),
        0.05,
    )
    figure(
        "  ask for references", f"{np.mean([each.response.needs_references for each in sound]):.0%}"
    )
    for name, diameter in (("about 78%", 0.96), ("wholly", 1.5)):
        missed = []
        for _ in range(_WALLS):
            width = rng.uniform(200, 400)
            known = _random_survey(
                rng, width, (Cavity(width / 2, width / 2, diameter * width, rng.uniform(5, 25)),)
            )
            missed.append(float(np.mean(map_known(known).verdicts[known.truth == 1] == "sound")))
        at_most(f"{name} detached: called sound, mean", float(np.mean(missed)), 0.05)
        at_most("  worst wall", max(missed), 0.05)


def _random_survey(
    rng: np.random.Generator, width_mm: float, cavities: tuple[Cavity, ...]
) -> Known:
    wall = Wall(
        width_mm,
        width_mm,
        thickness_mm=rng.uniform(80, 300),
        cavities=cavities,
        youngs_modulus_pa=rng.uniform(1e9, 6e9),
        damping_ratio=rng.uniform(0.015, 0.06),
    )
    probe = Probe(
        sample_rate_hz=int(rng.choice([16_000, 44_100, 48_000, 96_000])),
        contact_s=1e-4 * 6 ** rng.random(),
        force_spread=rng.uniform(0.05, 0.4),
        striker_hz=rng.uniform(4000, 12_000),
        noise_db=rng.uniform(-65, -38),
        echo_db=rng.uniform(-25, -3),
        reverberation_s=rng.uniform(0.3, 2),
    )
    return simulated(wall, probe, seed=int(rng.integers(1 << 30)))
