"""Outlines as SVG in real millimetres: one user unit is one millimetre of the surface's frame."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import shapely

from intonaco_io.sheet import Box


def write_outlines(
    path: Path,
    box: Box,
    layer: str,
    title: str,
    outlines: Iterable[tuple[str, str, shapely.Polygon]],
) -> None:
    """Write (id, description, polygon) outlines as one layer."""
    svg = ElementTree.Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=f"{box.width:.2f}mm",
        height=f"{box.height:.2f}mm",
        viewBox=f"{box.left:.2f} {box.top:.2f} {box.width:.2f} {box.height:.2f}",
    )
    ElementTree.SubElement(svg, "title").text = "".join(filter(str.isprintable, title))
    style = {"fill": "#d55e00", "fill-opacity": "0.3", "fill-rule": "evenodd", "stroke": "#7a2d00"}
    style["stroke-width"] = f"{max(box.width, box.height) / 600:.2f}"
    group = ElementTree.SubElement(svg, "g", style, id=layer)
    for name, description, polygon in outlines:
        rings = (
            "M" + " L".join(f"{x:.2f},{y:.2f}" for x, y in list(ring.coords)[:-1]) + " Z"
            for ring in (polygon.exterior, *polygon.interiors)
        )
        shape = ElementTree.SubElement(group, "path", id=name, d=" ".join(rings))
        ElementTree.SubElement(shape, "title").text = description
    ElementTree.indent(svg)
    ElementTree.ElementTree(svg).write(path, encoding="utf-8", xml_declaration=True)
