"""From one measurement of a pigment to the many paints that can be made of it."""

import numpy as np

from intonaco_io.arrays import Flags, Floats
from intonaco_spectral.pigments.bands import NM, STEP_NM, Chance, blurring, levelled, shifted

MASSTONES = {"ion": 0, "gap": 35, "dye": 75}  # K/S at the strongest band; 0 is as measured
_FAINTEST = 0.12  # K/S at a tint's strongest band, which leaves about 60% of the light
_APART = (NM - NM[:, None]) / 5
_DISPERSION = _APART / (_APART**2 + 4) / np.float32(np.pi)  # a Kramers-Kronig transform
_TRIALS = np.geomspace(1e-5, 3e3, 300)


def layer(absorption: Floats, hiding: Floats | float, ground: Floats | float) -> Floats:
    """Kubelka-Munk's reflectance, from K/S and from S times the thickness."""
    a = 1 + absorption
    b = np.sqrt(absorption * (absorption + 2))
    b_coth = b / np.tanh(b * hiding)
    returned = 1 - (a - b_coth) * ground
    return np.asarray(returned / (a - ground + b_coth))


def absorption_of(reflectance: Floats, hiding: float, ground: float, chance: Chance) -> Floats:
    """(draw, band): K/S that could have given one spectrum.

    How much of its darkest part is gloss is unknown, so each draw takes off another amount.
    """
    reflectance = levelled(reflectance[None])[0]
    reflectance = np.where(NM > 780, reflectance @ blurring(12), reflectance)
    darkest = float(reflectance.min())
    is_patchy = (darkest < 0.2) & (darkest < 0.3 * reflectance.max())  # the ground may show too
    most = np.where(is_patchy * chance.sometimes(0.25), darkest, min(darkest, 0.06))
    gloss = most * chance.between(0.4, 0.97)
    sheen = (darkest < 0.07) * chance.sometimes(0.6) * chance.between(0, 0.5) * darkest
    body = np.clip(np.maximum(reflectance, darkest + sheen) - gloss, 1e-4, 1)
    turned_back = chance.between(0.2, 0.6)  # Saunderson's k2
    inner = body / ((1 - gloss) * (1 - turned_back) + turned_back * body)
    table = layer(_TRIALS, hiding, ground)
    logs = np.interp(-inner, -table, np.log(_TRIALS))
    # Where only the surface reflects, the bands beneath are unseen.
    hidden = (reflectance < darkest + sheen).astype(np.float32) @ blurring(12)
    unseen = chance.between(0, 1.2) + chance.wave(22) * 0.25
    logs += hidden**2 * unseen
    return np.asarray(_with_tails(np.exp(logs), reflectance, chance), np.float32)


def _with_tails(absorption: Floats, reflectance: Floats, chance: Chance) -> Floats:
    """Where a sample is clear, its K/S is noise, which a deep masstone would enlarge a hundredfold.

    So the bands' tails are drawn there instead, going on from their last sure slope.
    """
    is_clear = reflectance > reflectance.max() - 0.06
    if reflectance.max() < 0.78 or is_clear.sum() < 16 or np.ptp(reflectance) < 0.25:
        return absorption + 1e-3
    level = np.median(absorption[:, is_clear], axis=1, keepdims=True)
    own = np.maximum(absorption - 0.7 * level, 1e-6)
    is_sure = reflectance < np.median(reflectance[is_clear]) - 0.06
    distances = np.where(is_sure, np.abs(NM[:, None] - NM), np.inf)
    nearest = distances.argmin(axis=1)
    direction = np.sign(NM[nearest] - NM).astype(int)
    inward = (direction * 2 + nearest).clip(0, len(NM) - 1)
    slope_per_nm = np.clip(np.log(own[:, inward] / own[:, nearest]) / (2 * STEP_NM), 0.02, 0.25)
    power = chance.by_ratio(3, 30)
    fading = (
        1 + distances.min(axis=1) * slope_per_nm * chance.by_ratio(0.8, 1.6) / power
    ) ** -power
    level = np.maximum(level, 3e-4 * own.max(axis=1, keepdims=True))
    floor = level * chance.by_ratio(0.005, 1)
    return np.asarray(own[:, nearest] * fading + floor)


def varied(
    absorption: Floats, chance: Chance, spread_nm: Floats | float, masstone: Floats | float = 0
) -> Floats:
    """The same pigment from another maker, in another grain and binder."""
    moved = shifted(np.log(absorption), spread_nm * (chance.normal(1.1) + 0.6 * chance.wave(120)))
    peak = moved.max(axis=1, keepdims=True)
    middle = np.minimum(peak - 1, 0)
    moved = middle + (moved - middle) * chance.by_ratio(0.78, 1.32)
    for length_nm, most in (70, 0.35), (22, 0.15), (8, 0.04):
        moved += chance.between(0, most) * chance.wave(length_nm)
    absorption = np.exp(moved)
    strongest = absorption.max(axis=1, keepdims=True)
    weakest = absorption.min(axis=1, keepdims=True)
    is_coloured = strongest > 8 * weakest
    absorption -= is_coloured * chance.sometimes(0.3) * chance.between(0, 0.8) * weakest
    # Light cannot enter a coarse grain at its strongest bands, which flattens them.
    absorption /= 1 + chance.sometimes(0.3) * chance.between(0, 1.5) * absorption / strongest
    wetting = chance.sometimes(0.2) * is_coloured * chance.between(0, 2.5)  # some turn clear in oil
    absorption *= np.exp(0.4 + chance.normal(0.7) + wetting)
    # A sample may be a thin print or a tint, so a strong colourant's depth is not taken from it.
    deeper = masstone * np.exp(chance.normal(0.9)) / absorption.max(axis=1, keepdims=True)
    return np.where(chance.sometimes(0.7) * masstone > 0, absorption * deeper, absorption)


def painted(absorption: Floats, chance: Chance, is_dye: Flags | bool = False) -> Floats:
    """Reflectance of a tint or masstone, thick or thin on some ground, under some varnish."""
    strongest = absorption[:, NM >= 420].max(axis=1, keepdims=True)
    faintest = np.minimum(_FAINTEST / strongest, 1)
    share = faintest ** (chance.sometimes(0.36) * chance.between(0, 1))
    mixed = share * absorption + (1 - share) * _white(chance)
    peak = share * strongest
    dirt = chance.sometimes(0.25) * chance.by_ratio(0.001, 0.12) * np.minimum(peak, 4)
    yellowing = chance.by_ratio(0.001, 0.08) * _falling(chance.between(25, 70))
    mixed += dirt + yellowing + 1e-5
    mixed *= (NM / 550) ** chance.between(-0.3, 1)  # fine grains scatter blue light more

    is_thin = chance.sometimes(0.35)
    depth = chance.by_ratio(0.4, 25) + 3000 * (1 - is_thin)  # optical, at the strongest band
    hiding = ((peak + 2) * peak) ** -0.5 * depth
    ground = chance.between(0.7, 0.96) * (1 - chance.between(0, 0.3) * _falling(70))
    darkening = chance.sometimes(0.12) * (depth > 2) * chance.between(0.2, 0.95)
    ground *= 1 - darkening
    inner = layer(mixed, hiding, ground)
    inner += is_thin * chance.sometimes(0.3) * chance.between(0, 0.25) * (ground - inner)

    turned_back = chance.between(0.2, 0.62)
    body = (1 - turned_back) * inner / (1 - turned_back * inner)
    varnish = chance.sometimes(0.3) * chance.by_ratio(0.05, 1.2)
    body *= np.exp(-varnish * _falling(chance.between(40, 100)))
    sheen = _bronzing(mixed, peak, chance) * np.where(is_dye, np.float32(1), 0.15)
    return np.asarray(body + sheen)


def _falling(length_nm: Floats | float) -> Floats:
    exponent = (400 - NM) / length_nm
    return np.exp(exponent)


def _white(chance: Chance) -> Floats:
    """K/S of a white with no edge, or with that of zinc white, anatase or rutile."""
    edge = (NM - chance.between(365, 398)) / chance.between(4, 7)
    falling = (np.exp(edge.clip(max=30)) + 1) ** -1.3
    return np.asarray(chance.sometimes(0.6) * 8 * falling)


def _bronzing(absorption: Floats, peak: Floats, chance: Chance) -> Floats:
    """A strong absorber's surface reflects less before its bands and more after them."""
    bands = (absorption / absorption.max(axis=1, keepdims=True)) ** chance.between(0.5, 1)
    within = chance.between(0, 1) + chance.wave(25) * 0.2
    sheen = bands @ _DISPERSION + bands * within
    sheen -= sheen.min(axis=1, keepdims=True)
    sheen *= chance.between(0, 0.02) * (peak / 40).clip(max=1)
    return np.asarray(sheen)
