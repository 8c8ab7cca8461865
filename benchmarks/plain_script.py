"""The peer for speed: the script that a scientist would write, with SciPy and Matplotlib.

python plain_script.py SURVEY OUT. A fixed band ratio, smoothed, interpolated and plotted.
It checks nothing and measures no areas.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import griddata
from scipy.io import wavfile
from scipy.signal import periodogram
from scipy.spatial import KDTree

survey, out = map(Path, sys.argv[1:])
with (survey / "taps.csv").open() as table:
    rows = list(csv.DictReader(table))
xy = np.array([(float(row["x_mm"]), float(row["y_mm"])) for row in rows])
recordings = [wavfile.read(survey / row["file"]) for row in rows]
hz, power = periodogram(np.array([samples for _, samples in recordings], "f4"), recordings[0][0])
low, high = (power[:, (hz > a) & (hz < b)].sum(axis=1) for a, b in ((2e3, 6e3), (7e3, 12e3)))
score = np.log(low / high)[KDTree(xy).query(xy, 5)[1]].mean(axis=1)

out.mkdir()
np.savetxt(out / "taps.csv", np.c_[xy, score], delimiter=",")
x, y = np.meshgrid(*(np.linspace(axis.min(), axis.max(), 400) for axis in xy.T))
figure = Figure((14, 11))
axes = figure.subplots()
figure.colorbar(
    axes.imshow(griddata(xy, score, (x, y)), extent=(x.min(), x.max(), y.max(), y.min()))
)
axes.plot(*xy.T, "k.", markersize=2)
figure.savefig(out / "map.png")
