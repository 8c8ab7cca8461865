"""XRF spectra: Amptek's MCA, and Bruker's SPX and PDZ."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from intonaco_io.errors import InputError
from intonaco_io.number_grids import number
from intonaco_io.unpacking import read_by_library
from intonaco_spectral.files.axes import energy_line
from intonaco_spectral.files.saved import Facts, SavedSpectra

_ANODES = {24: "Cr", 29: "Cu", 42: "Mo", 45: "Rh", 46: "Pd", 47: "Ag", 74: "W", 75: "Re", 79: "Au"}
_MOST_GAIN_KEV = 0.5  # for a channel; more means that the calibration is in eV


def read_amptek(text: str, name: str) -> list[SavedSpectra]:
    sections: dict[str, list[tuple[int, str]]] = {}
    lines: list[tuple[int, str]] = []
    for at, whole in enumerate(text.splitlines(), start=1):
        if title := re.fullmatch(r"<<(.+)>>", line := whole.strip()):
            lines = sections.setdefault(title[1].strip().upper(), [])
        elif line:
            lines.append((at, line))
    if not sections.get("DATA") or "END" not in sections:
        raise InputError(f"{name}: is cut short; its counts lie between <<DATA>> and <<END>>")
    counts = [_figure(line, f"{name}, line {at}") for at, line in sections["DATA"]]
    points = [
        [_figure(word, f"{name}, line {at}") for word in line.split()]
        for at, line in sections.get("CALIBRATION", [])
        if not line.upper().startswith("LABEL")
    ]
    if any(len(point) != 2 for point in points):
        raise InputError(f"{name}: each line of its calibration needs a channel and an energy")
    line_kev = None
    if len(points) > 1 and any(channel != energy for channel, energy in points):
        offset, gain = energy_line(np.array(points), name)
        line_kev = (offset / 1e3, gain / 1e3) if gain > _MOST_GAIN_KEV else (offset, gain)
    fields = dict(re.findall(r"^\s*(LIVE|REAL)_TIME *- *(\S+)", text, re.MULTILINE))
    facts = _facts(number(fields.get("LIVE", "")), number(fields.get("REAL", "")))
    return [_counts(name, "", counts, line_kev, facts)]


def read_spx(data: bytes, name: str) -> list[SavedSpectra]:
    with read_by_library(name, "SPX"):
        root = ElementTree.fromstring(data)  # it fetches no entity, and limits their growth
    spectrum = root.find("ClassInstance[@Type='TRTSpectrum']")
    if spectrum is None or not (channels := spectrum.findtext("Channels")):
        raise InputError(f"{name}: not a Bruker SPX file; it holds no channels")

    def figure(kind: str, field: str) -> float:
        return number(spectrum.findtext(f".//ClassInstance[@Type='TRT{kind}']/{field}", ""))

    counts = [_figure(word, name) for word in channels.strip().strip(",").split(",")]
    stated = figure("SpectrumHeader", "ChannelCount")
    if np.isfinite(stated) and stated != len(counts):
        raise InputError(f"{name}: has {len(counts):,} channels, but its header says {stated:g}")
    facts = _facts(
        figure("SpectrumHardwareHeader", "LifeTime") / 1e3,
        figure("SpectrumHardwareHeader", "RealTime") / 1e3,
        figure("XrfHeader", "Voltage"),
        figure("XrfHeader", "Anode"),
    )
    line_kev = figure("SpectrumHeader", "CalibAbs"), figure("SpectrumHeader", "CalibLin")
    return [_counts(name, "", counts, line_kev, facts)]


def read_pdz(data: bytes, name: str, scratch: Path) -> list[SavedSpectra]:
    """A spectrum for each phase of the assay."""
    from pdz_tool import PDZTool

    (path := scratch / "spectrum.pdz").write_bytes(data)
    with read_by_library(name, "PDZ"):
        records = PDZTool(str(path)).parse()
        phases = records["XRF Spectrum"]
        phases = phases if isinstance(phases, list) else [phases]
        found = []
        for at, phase in enumerate(phases, start=1):
            counts = phase["spectrum_data"]
            if not counts or len(counts) != phase.get("channels", phase.get("num_channels")):
                raise InputError(f"{name}: not a whole PDZ file; it is cut short")
            # Version 24 has no offset: its instruments put zero energy at channel 0.
            line_kev = phase.get("channel_start", 0) / 1e3, phase["ev_per_channel"] / 1e3
            facts = _facts(
                phase.get("total_live", phase.get("live_time")),
                phase.get("total_packet_time", 0),
                phase.get("tube_voltage", phase.get("xray_voltage_kv")),
                records.get("XRF Instrument", {}).get("tube_target_element", 0),
            )
            found.append(_counts(name, f" phase {at}" * (len(phases) > 1), counts, line_kev, facts))
    return found


def _figure(word: str, place: str) -> float:
    if np.isnan(value := number(word)):
        raise InputError(f"{place}: {word[:20]!r} is not a number")
    return value


def _facts(live_s: float, real_s: float, tube_kv: float = 0, anode_z: float = 0) -> Facts:
    """Instruments write 0 for what they do not know."""
    figures = {"live_time_s": live_s, "real_time_s": real_s, "tube_kv": tube_kv}
    facts: Facts = {key: round(it, 4) for key, it in figures.items() if 0 < it < np.inf}
    return facts | ({"anode": _ANODES[int(anode_z)]} if anode_z in _ANODES else {})


def _counts(
    name: str,
    ending: str,
    counts: Sequence[float],
    line_kev: tuple[float, float] | None,
    facts: Facts,
) -> SavedSpectra:
    offset, gain = line_kev or (np.nan, np.nan)
    is_calibrated = np.isfinite(offset) and 0 < gain < np.inf
    return SavedSpectra(
        source=name,
        names=[PurePosixPath(name).stem + ending],
        values=np.array([counts], float),
        axis=offset + gain * np.arange(len(counts)) if is_calibrated else None,
        unit="keV" if is_calibrated else "channel",
        quantity="counts",
        facts=facts,
    )
