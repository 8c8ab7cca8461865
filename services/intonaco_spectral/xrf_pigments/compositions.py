"""What pigments are made of. Impurities and colours are typical, not those of any one sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Pigment:
    formula: str | Mapping[str, float]  # or several formulas, with their shares by mass
    density: float  # g/cm³
    srgb: tuple[int, int, int]  # of the unmixed paint
    impurities: Mapping[str, float] = field(default_factory=dict)  # mass fraction, by element

    @property
    def compounds(self) -> Mapping[str, float]:
        return {self.formula: 1.0} if isinstance(self.formula, str) else self.formula


_CLAY, _QUARTZ, _CALCITE = "Al2Si2O5(OH)4", "SiO2", "CaCO3"
_IN_EARTH = {"K": 8e-3, "Ti": 4e-3, "Ca": 1e-2, "Mn": 6e-4, "Rb": 5e-5, "Sr": 1e-4, "Zr": 2e-4}
_IN_COPPER_ORE = {"Fe": 4e-3, "Si": 1e-2, "Zn": 1e-3, "As": 1e-3, "Ba": 2e-3}
_IN_LEAD = {"Cu": 1e-4, "Fe": 1e-4}
_LAZURITE = "Na7Al6Si6O24S3"

PIGMENTS: Mapping[str, Pigment] = {
    "lead white": Pigment("Pb3(CO3)2(OH)2", 6.8, (240, 236, 224), _IN_LEAD),
    "zinc white": Pigment("ZnO", 5.6, (243, 243, 240), {"Pb": 3e-4}),
    "titanium white": Pigment("TiO2", 4.1, (247, 247, 244), {"Al": 0.01, "Si": 0.01, "Zr": 3e-4}),
    "chalk": Pigment(_CALCITE, 2.7, (226, 220, 204), {"Sr": 6e-4, "Fe": 1e-3, "Mn": 2e-4}),
    "gypsum": Pigment("CaSO4(H2O)2", 2.3, (232, 227, 214), {"Sr": 2e-3, "Fe": 5e-4}),
    "barium white": Pigment("BaSO4", 4.5, (238, 237, 232), {"Sr": 8e-3}),
    "lithopone": Pigment({"BaSO4": 0.7, "ZnS": 0.3}, 4.3, (241, 241, 236), {"Sr": 5e-3}),
    "carbon black": Pigment("C", 1.8, (26, 26, 27), {"K": 3e-3, "Ca": 3e-3}),
    "bone black": Pigment(
        {"Ca5(PO4)3OH": 0.85, "C": 0.15}, 2.3, (30, 28, 27), {"Sr": 4e-4, "Zn": 2e-4, "Fe": 1e-3}
    ),
    "Mars black": Pigment("Fe3O4", 4.8, (33, 31, 31), {"Mn": 2e-3}),
    "yellow ochre": Pigment(
        {"FeOOH": 0.3, _CLAY: 0.4, _QUARTZ: 0.3}, 2.9, (196, 146, 60), _IN_EARTH
    ),
    "red ochre": Pigment({"Fe2O3": 0.45, _CLAY: 0.3, _QUARTZ: 0.25}, 3.4, (148, 62, 42), _IN_EARTH),
    "umber": Pigment(
        {"FeOOH": 0.5, "MnO2": 0.12, _CLAY: 0.2, _QUARTZ: 0.18}, 3.4, (78, 56, 40), _IN_EARTH
    ),
    "green earth": Pigment(
        "KMgFeSi4O10(OH)2", 2.8, (108, 126, 96), {"Al": 0.03, "Ca": 0.02, "Ti": 2e-3, "Rb": 2e-4}
    ),
    "Van Dyke brown": Pigment("C9H9O4", 1.7, (56, 42, 33), {"Fe": 0.01, "Ca": 0.02, "S": 0.01}),
    "vermilion": Pigment("HgS", 8.1, (208, 52, 36)),
    "red lead": Pigment("Pb3O4", 8.9, (232, 96, 36), _IN_LEAD),
    "realgar": Pigment("As4S4", 3.5, (226, 112, 38), {"Sb": 1e-3}),
    "cadmium red": Pigment({"CdS": 0.65, "CdSe": 0.35}, 5.1, (190, 36, 34), {"Ba": 5e-3}),
    "cadmium orange": Pigment({"CdS": 0.88, "CdSe": 0.12}, 4.9, (238, 120, 24), {"Ba": 5e-3}),
    "red lake": Pigment(
        {"C14H8O4": 0.3, "Al(OH)3": 0.7}, 1.9, (138, 28, 50), {"K": 0.01, "Ca": 0.01, "S": 0.02}
    ),
    "eosin": Pigment({"C20H8Br4O5": 0.3, "Al(OH)3": 0.7}, 2.2, (226, 58, 96)),
    "quinacridone": Pigment("C20H12N2O2", 1.5, (168, 32, 78)),
    "pyrrole red": Pigment("C18H10Cl2N2O2", 1.6, (204, 32, 36)),
    "naphthol red": Pigment("C26H22N4O4", 1.4, (192, 34, 42)),
    "perylene red": Pigment("C40H26N2O4", 1.4, (140, 32, 34)),
    "cadmium yellow": Pigment("CdS", 4.8, (250, 196, 20), {"Zn": 0.02, "Ba": 5e-3}),
    "chrome yellow": Pigment({"PbCrO4": 0.8, "PbSO4": 0.2}, 6.0, (246, 188, 24)),
    "Naples yellow": Pigment("Pb2Sb2O7", 6.6, (236, 196, 104), {"Fe": 2e-3, "Zn": 2e-3}),
    "lead-tin yellow": Pigment("Pb2SnO4", 8.0, (240, 216, 112), _IN_LEAD),
    "massicot": Pigment("PbO", 9.6, (230, 202, 120), _IN_LEAD),
    "orpiment": Pigment("As2S3", 3.5, (236, 196, 56), {"Sb": 1e-3}),
    "cobalt yellow": Pigment("K3Co(NO2)6", 2.6, (226, 184, 44)),
    "Hansa yellow": Pigment("C18H18N4O6", 1.4, (250, 218, 28)),
    "nickel titanate yellow": Pigment(
        {"TiO2": 0.8, "Sb2O5": 0.15, "NiO": 0.05}, 4.5, (238, 220, 112)
    ),
    "bismuth yellow": Pigment("BiVO4", 6.1, (246, 224, 40)),
    "malachite": Pigment("Cu2CO3(OH)2", 3.9, (74, 148, 112), _IN_COPPER_ORE),
    "verdigris": Pigment("Cu(CH3COO)2H2O", 1.9, (38, 132, 120), {"Cl": 5e-3, "Pb": 1e-3}),
    "emerald green": Pigment("Cu4(CH3COO)2(AsO2)6", 3.3, (40, 170, 120)),
    "viridian": Pigment("Cr2O3(H2O)2", 3.2, (22, 102, 84)),
    "chromium oxide green": Pigment("Cr2O3", 5.2, (84, 116, 66)),
    "cobalt green": Pigment({"ZnO": 0.88, "CoO": 0.12}, 5.5, (62, 128, 104)),
    "phthalo green": Pigment("CuC32Cl16N8", 2.1, (8, 72, 62)),
    "azurite": Pigment("Cu3(CO3)2(OH)2", 3.8, (52, 92, 152), _IN_COPPER_ORE),
    "ultramarine": Pigment(_LAZURITE, 2.35, (34, 48, 146), {"K": 0.01, "Ca": 0.01, "Fe": 2e-3}),
    "smalt": Pigment(
        {_QUARTZ: 0.76, "K2O": 0.16, "CoO": 0.05, "FeO": 0.03},
        2.6,
        (66, 82, 146),
        {"As": 0.03, "Ni": 7e-3, "Bi": 5e-3, "Ca": 0.01},
    ),
    "Egyptian blue": Pigment("CaCuSi4O10", 3.1, (56, 108, 176), {"Fe": 3e-3, "Sn": 2e-3}),
    "cobalt blue": Pigment("CoAl2O4", 4.2, (28, 72, 164), {"Ni": 2e-3, "Zn": 3e-3}),
    "cerulean blue": Pigment({"Co2SnO4": 0.55, "SnO2": 0.3, "MgO": 0.15}, 4.7, (42, 122, 184)),
    "Prussian blue": Pigment("Fe7(CN)18(H2O)14", 1.8, (18, 34, 62), {"K": 0.03, "Al": 0.02}),
    "indigo": Pigment("C16H10N2O2", 1.35, (32, 42, 68)),
    "phthalo blue": Pigment("CuC32H16N8", 1.6, (14, 40, 104)),
    "indanthrone blue": Pigment("C28H14N2O4", 1.5, (28, 36, 84)),
    "cobalt violet": Pigment("Co3(PO4)2", 3.8, (142, 66, 150)),
    "manganese violet": Pigment("NH4MnP2O7", 2.7, (112, 56, 128)),
    "ultramarine violet": Pigment(_LAZURITE, 2.35, (96, 68, 148), {"K": 0.01, "Cl": 5e-3}),
    "dioxazine violet": Pigment("C34H22Cl2N4O2", 1.45, (48, 26, 70)),
    "gold": Pigment("Au", 19.3, (212, 172, 72), {"Ag": 0.01, "Cu": 5e-3}),
}

OIL = Pigment("C57H98O9", 1.05, (226, 206, 150))  # dried linseed oil
RESIN = Pigment("C30H50O2", 1.05, (236, 222, 170))  # dammar varnish
CELLULOSE = Pigment(
    "C6H10O5", 0.6, (190, 164, 120), {"Ca": 1.5e-3, "K": 8e-4, "Fe": 1e-4, "Mn": 5e-5}
)  # wood, canvas or paper
PLASTER = Pigment(
    {_CALCITE: 0.5, _QUARTZ: 0.5}, 1.8, (214, 206, 190), {"Fe": 5e-3, "K": 4e-3, "Sr": 4e-4}
)
