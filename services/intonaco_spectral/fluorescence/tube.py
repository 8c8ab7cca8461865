"""Which anode a tube has. Its lines come with Compton peaks, and those of paint do not."""

from intonaco_spectral.fluorescence.model import BACKGROUND, Model
from intonaco_spectral.fluorescence.scatter import ANODES, L_ANODES, compton_shapes

COMPTON = "Compton scatter"
_NEEDED = 16  # the fall in chi-square


def add_scatter(model: Model, stated: str) -> str | None:
    """Adds the Compton peaks, and returns the anode: as stated, or as those peaks show."""
    known = stated if stated in ANODES or stated in model.sources else None
    rivals = {f"{it} tube": it for it in ANODES if known in (None, it)}
    shapes = {name: compton_shapes(it, model.detector, model.axis) for name, it in rivals.items()}
    shapes = {name: it for name, it in shapes.items() if it.sum(axis=1).min() > 0.4}
    others = [*model.broad, *model.sources]
    model.broad |= shapes
    problem = model.problem([*others, *shapes])
    model.broad = {BACKGROUND: model.broad[BACKGROUND]}
    amounts, without = problem.solve(others, model.amounts)
    gains = {}
    for name in shapes:
        found, explained = problem.solve([*others, name], amounts)
        gain = ANODES[rivals[name]] * (explained - without)
        if rivals[name] in L_ANODES and not known:
            # So near its line, a faint Compton peak may be only the flank of gold leaf's.
            line = found.get(rivals[name])
            if gain < _NEEDED or line is None or found[name].sum() < 0.1 * line.sum():
                continue
        gains[name] = gain
    if not gains:
        return known
    best = max(gains, key=gains.__getitem__)
    model.broad[COMPTON] = shapes[best]  # even if unproven: silver's would pass for cadmium
    return known or (rivals[best] if gains[best] >= _NEEDED else None)
