"""`image compare` on real paintings with simulated change and light."""

import tempfile
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage.exposure import match_histograms

from benchmarks.later_photographs import KINDS, Campaigns, campaigns
from benchmarks.report import figure, heading
from benchmarks.warped_pairs import paintings
from intonaco import Client
from intonaco_io.arrays import Flags, Floats

_THRESHOLDS = range(2, 41, 2)


def run(split: str = "test", count: int = 32, seed: int = 1) -> None:
    heading(f"Change between photographs ({count} real paintings; change and light simulated)")
    rng = np.random.default_rng(seed)
    found: dict[str, list[bool]] = {kind: [] for kind in KINDS}
    flagged: list[bool] = []
    ours, theirs, false_counts, doubts = [], [], [], []
    for at, rgb in enumerate(islice(paintings(split, rng), count)):
        pair = campaigns(rgb, rng, 12, has_shadow=at % 2 == 1)
        changed, uncertain, compared = masks_of(pair)
        truth = pair.truth & compared
        for kind, where in pair.changes:
            found[kind].append(float(changed[where].mean()) > 0.3)
            flagged.append(float((changed | uncertain)[where].mean()) > 0.3)
        near = cv2.dilate(truth.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        parts_count, parts = cv2.connectedComponents(changed.view(np.uint8))
        false_counts.append(parts_count - len(np.union1d(parts[near], [0])))
        doubts.append(uncertain[compared & ~near].mean())
        ours.append(_f1(changed, truth, near))
        distances = _plain_difference(pair) * compared
        theirs.append([_f1(distances > threshold, truth, near) for threshold in _THRESHOLDS])
    figure("pixel F1, within 2 px", f"{np.mean(ours):.2f}")
    figure("  matched histograms, true warp, its best threshold", f"{np.mean(theirs, 0).max():.2f}")
    for kind in KINDS:
        figure(f"found: {kind}", f"{np.mean(found[kind]):.0%} of {len(found[kind])}")
    figure("found, or marked uncertain", f"{np.mean(flagged):.0%}")
    for name, start in (("even light", 0), ("a pole's shadow", 1)):
        counts = false_counts[start::2]
        figure(
            f"false changes a picture, {name}", f"median {np.median(counts):g}, most {max(counts)}"
        )
        figure(f"unchanged paint marked uncertain, {name}", f"{np.mean(doubts[start::2]):.1%}")


def masks_of(pair: Campaigns) -> list[Flags]:
    with tempfile.TemporaryDirectory() as name:
        before, after, out = (Path(name, it) for it in ("before.png", "after.png", "out"))
        Image.fromarray(pair.before).save(before, compress_level=0)
        Image.fromarray(pair.after).save(after, compress_level=0)
        Client("").image.compare(before, after, out)
        names = "changed", "uncertain", "compared"
        return [np.array(Image.open(out / f"{it}.png")) > 0 for it in names]


def _f1(found: Flags, truth: Flags, near: Flags) -> float:
    precision, recall = (found & near).sum() / max(1, int(found.sum())), found[truth].mean()
    return float(2 * precision * recall / max(precision + recall, 1e-9))


def _plain_difference(pair: Campaigns) -> Floats:
    how, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, pair.before.shape[1::-1]
    aligned = cv2.warpPerspective(pair.after, pair.to_after, size, None, how, cv2.BORDER_REFLECT)
    matched = match_histograms(aligned, pair.before, channel_axis=-1)
    then, now = (
        cv2.cvtColor(it.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        for it in (pair.before, matched)
    )
    return np.asarray(np.linalg.norm(cv2.GaussianBlur(now - then, (0, 0), 1), axis=2))
