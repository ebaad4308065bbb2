"""Users' names, made safe to draw and cut to the room that they have."""

import unicodedata
from dataclasses import dataclass
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

_POINTS_IN_AN_INCH = 72
_MOST_CHARACTERS = 400


@dataclass(frozen=True)
class Lettering:
    any_script: bool  # true for an SVG, where the reader's fonts draw the text

    def fit(self, name: object, inches: float, size: float) -> str:
        """`name` on one line of `size` points, with its middle left out if it is too long."""
        pieces = self._pieces(str(name))
        if width("".join(pieces), size) <= inches:
            return "".join(pieces)
        room, kept = inches - width("…", size), 0
        while (room := room - width(pieces[~(kept // 2) if kept % 2 else kept // 2], size)) >= 0:
            kept += 1
        return "".join([*pieces[: (kept + 1) // 2], "…", *pieces[len(pieces) - kept // 2 :]])

    def wrap(self, sentence: str, inches: float, size: float) -> list[str]:
        lines: list[str] = []
        for word in sentence.split():
            word = self.fit(word, inches, size)
            if lines and width(f"{lines[-1]} {word}", size) <= inches:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    def _pieces(self, text: str) -> list[str]:
        """Each character, or its escape if it cannot be shown: boxes would all look alike."""
        if len(text) > _MOST_CHARACTERS:
            text = f"{text[: _MOST_CHARACTERS // 2]}…{text[-_MOST_CHARACTERS // 2 :]}"
        return [
            character
            if character.isprintable() and (self.any_script or _advance(character) is not None)
            else character.encode("unicode_escape").decode()
            for character in " ".join(unicodedata.normalize("NFC", text).split())
        ]


def width(text: str, size: float) -> float:
    """In inches. A character that the font lacks is taken to be square."""
    ems = sum(1 if (advance := _advance(character)) is None else advance for character in text)
    return ems * size / _POINTS_IN_AN_INCH


@cache
def _advance(character: str) -> float | None:
    """A character's width in ems, or None if the font lacks it."""
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"])))
    if not font.get_char_index(ord(character)):
        return None
    font.set_size(100, _POINTS_IN_AN_INCH)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
