"""The RPC that tunes the XRF network on a lab's labelled spectra."""

from difflib import get_close_matches

from intonaco.v1 import xrf_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_io.errors import InputError
from intonaco_io.extras import needing
from intonaco_spectral.fluorescence.elements import find_elements
from intonaco_spectral.handlers.xrf import chosen_model, few, xrf_spectra
from intonaco_spectral.xrf_pigments.labels import read_labels
from intonaco_spectral.xrf_pigments.models import Model
from intonaco_spectral.xrf_pigments.training.examples import (
    Example,
    doubtful_labels,
    new_signatures,
    score,
    split,
)

_STEPS, _MOST_STEPS = 150, 20_000
_MOST_SPECTRA, _MOST_NEW_NAMES = 2000, 200
_LEAST_TO_SCORE = 3


def train_xrf_model(
    request: pb.TrainXrfModelRequest, workspace: Workspace
) -> pb.TrainXrfModelResponse:
    if not request.HasField("labels"):
        raise InputError("the request names no table of labels")
    if not 0 <= request.step_count <= _MOST_STEPS:
        raise InputError(f"--steps takes a number from 1 to {_MOST_STEPS:,}")
    with needing("torch", "xrf train"):
        from intonaco_spectral.xrf_pigments.training.tuning import tune
    base, steps = chosen_model(request, workspace), request.step_count or _STEPS
    examples, notes = _examples(request, base, workspace)
    added = new_signatures(examples, base)
    labelled = set[str]().union(*(it.label.pigments for it in examples))
    if not (taught := labelled.intersection([*base.names, *(it.name for it in added)])):
        raise InputError(f"{request.labels.file_name}: names no pigment that XRF can see")
    response = pb.TrainXrfModelResponse(pigments=sorted(taught), spectrum_count=len(examples))

    learnt, held_out = split(examples, request.seed)
    if len(held_out) >= _LEAST_TO_SCORE:
        progress = workspace.stage(0.4, 0.7, "training without the held-out spectra")
        trial = tune(base, new_signatures(learnt, base), learnt, steps, request.seed, progress)
        response.held_out_count = len(held_out)
        for message, scored in ((response.before, base), (response.after, trial)):
            result = score(scored, held_out, taught)
            message.right_first_fraction = round(result.right_first, 3)
            message.f1 = round(result.f1, 3)
        if response.after.f1 < response.before.f1:
            notes.append("Tuning did worse on the held-out spectra: check the labels, or add more.")
        if all(it.label.sample == it.name for it in examples):
            notes.append(
                "If several spectra are of one sample, the held-out score is too high: name the "
                "samples in a column `sample`."
            )
    else:
        notes.append("Too few pigments have a second sample to hold out, so there is no score.")
    model = tune(base, added, examples, steps, request.seed, workspace.stage(0.7, 1, "training"))
    workspace.model = response.model = model.id
    workspace.write("model.safetensors").write_bytes(model.file_bytes())

    for it in added:
        close = "".join(
            f" Did you mean {o}?" for o in get_close_matches(it.name, base.names, 1, 0.85)
        )
        notes.append(f"{it.name} is new, and is named only with {' and '.join(it.keys)}.{close}")
    if unseen := sorted(labelled - taught):
        notes.append(f"Not learnt, for want of an element that XRF sees: {', '.join(unseen)}.")
    response.notes.extend(notes)
    return response


def _examples(
    request: pb.TrainXrfModelRequest, base: Model, workspace: Workspace
) -> tuple[list[Example], list[str]]:
    measured, table = xrf_spectra(request, workspace, _MOST_SPECTRA), request.labels
    names = [it.name for it in measured.spectra]
    labels = read_labels(workspace.read(table), table.file_name, names, base.names)
    new = set[str]().union(*(it.pigments for it in labels.values())).difference(base.names)
    if len(new) > _MOST_NEW_NAMES:
        raise InputError(f"{table.file_name}: has more than {_MOST_NEW_NAMES} new pigments' names")
    examples: list[Example] = []
    for spectrum in measured.spectra:
        if spectrum.name in labels:
            workspace.report(0.4 * len(examples) / len(labels), "fitting the spectra")
            examples.append(Example(spectrum.name, find_elements(spectrum), labels[spectrum.name]))
    notes = [*measured.notes, *few([note for it in examples for note in it.fit.notes])]
    notes += few(doubtful_labels(examples, base))
    if unlabelled := [it for it in names if it not in labels]:
        notes.append(f"Left out, with no label: {len(unlabelled)}, such as {unlabelled[0]}.")
    return examples, notes
