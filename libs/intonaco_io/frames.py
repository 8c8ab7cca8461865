"""Where a true-to-scale picture lies on its surface, and how its file says so."""

import re
from dataclasses import dataclass

_NUMBER = r"(-?\d{1,12}(?:\.\d+)?(?:e-\d\d)?)"
_WORDS = re.compile(
    rf"To scale: (\d{{1,9}}) x (\d{{1,9}}) px of {_NUMBER} mm, from {_NUMBER}, {_NUMBER} mm\."
)


@dataclass(frozen=True)
class Frame:
    pixel_mm: float
    left_mm: float = 0  # of the first pixel's top left corner
    top_mm: float = 0

    @property
    def matrix(self) -> list[float]:
        """From pixels to the surface's millimetres, row by row."""
        return [self.pixel_mm, 0, self.left_mm, 0, self.pixel_mm, self.top_mm, 0, 0, 1]

    def words(self, width: int, height: int) -> str:
        """The size is named, since editors keep a description when they crop or shrink."""
        corner = f"{float(self.left_mm)}, {float(self.top_mm)}"
        return f"To scale: {width} x {height} px of {self.pixel_mm} mm, from {corner} mm."


def take_frame(description: str, width: int, height: int) -> tuple[Frame | None, str, list[str]]:
    """The frame that a file's description states, the rest of its words, and any note."""
    if not (found := _WORDS.search(description)):
        return None, description, []
    rest = description.replace(found[0], "").strip()
    frame = Frame(*map(float, found.groups()[2:]))
    if (int(found[1]), int(found[2])) != (width, height) or not frame.pixel_mm > 0:
        return None, rest, ["was cropped, turned or resized after its scale was set, and has none"]
    return frame, rest, []
