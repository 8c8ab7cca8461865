"""The few paints that might make up a reading: every one and two, then a beam of more."""

from itertools import combinations
from math import comb

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.trials import Choice, Mixer, Trials

# Slight for a third paint, since a clear extender will mend any small fault of the model.
_ODDS_BY_COUNT = 0.25, 0.7, 0.03, 0.003  # of one paint, two, three and four
MOST_IN_A_RECIPE = len(_ODDS_BY_COUNT)
_BEAM = {3: (20, 4), 4: (6, 2)}  # recipes that gain a paint, then those that swap one
_UNSEEN_USES = 20
ROUNDS = 10


def recipe_costs(palette: Palette, paints: Indices) -> Floats:
    """Minus the log prior of each (paint, trial). Paints that were mixed often are likelier."""
    weights = palette.uses + _UNSEEN_USES
    liking = np.log(weights / weights.mean())[paints].sum(axis=0)
    odds = _ODDS_BY_COUNT[len(paints) - 1] / comb(len(weights), len(paints))
    return np.asarray(-np.log(odds) - liking)


def search(mixer: Mixer, palette: Palette, reading: Floats, most: int) -> list[Trials]:
    """The trials of each number of paints, best first. Their costs include the recipe's prior."""
    paints = range(len(palette.paints))

    def tried(choices: set[Choice]) -> Trials:
        trials = mixer.started(sorted(choices))
        mixer.fit(reading.reshape(-1, 1), np.zeros(len(choices), int), trials, ROUNDS)
        trials.costs += recipe_costs(palette, trials.paints)
        return trials.take(np.argsort(trials.costs))

    def grown(choices: list[Choice]) -> set[Choice]:
        return {
            (setting, *sorted([*others, paint]))
            for setting, *others in choices
            for paint in paints
            if paint not in others
        }

    found: list[Trials] = []
    for size in range(1, min(most, len(paints)) + 1):
        if size not in _BEAM:
            settings = range(len(mixer.settings))
            found.append(tried({(at, *it) for it in combinations(paints, size) for at in settings}))
            continue
        gaining, swapping = _BEAM[size]
        best = tried(grown(found[-1].choices[:gaining])).choices
        fewer = [
            (it[0], *rest) for it in best[:swapping] for rest in combinations(it[1:], size - 1)
        ]
        found.append(tried(grown(fewer) | set(best[:gaining])))
    return found
