"""Names in figures: how wide they are, and how they are cut or wrapped to fit. Sizes are points."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import takewhile

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

FONT, SIZE = "DejaVu Sans", 9.0
_WIDE = "\u2e80-\ua4cf\uac00-\ud7a3\uff00-\uff60"  # A line may end after any of these letters.
# Words; then, for one that fills a line, its parts; and last its letters.
_BREAKS = (rf"[{_WIDE}][\u3001\u3002\uff09]? ?|[^ {_WIDE}]+ ?|.", r"[^-_/]+[-_/]*|.", ".")


@cache
def _font(bold: bool) -> FT2Font:
    wanted = font_manager.FontProperties(family=[FONT], weight="bold" if bold else "normal")
    font = FT2Font(font_manager.findfont(wanted))
    font.set_size(100, 72)
    return font


@cache
def _letter_width(letter: str, bold: bool) -> float:
    if _font(bold).get_char_index(ord(letter)):
        return _font(bold).load_char(ord(letter)).linearHoriAdvance / 65536 / 100
    return 0.0 if unicodedata.combining(letter) else 1.0  # Another font will draw it.


def text_width(text: str, size: float = SIZE, bold: bool = False) -> float:
    return size * sum(_letter_width(letter, bold) for letter in text)


def one_line(name: object) -> str:
    """Without line ends and control characters, which SVG cannot hold."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ufffe\uffff]", " ", str(name)).split())


def _start(text: str, room: float, size: float) -> str:
    """As much of the text's start as fits."""
    for at, letter in enumerate(text):
        room -= text_width(letter, size)
        if room < 0:
            return text[:at]
    return text


def shortened(name: object, room: float, size: float = SIZE) -> str:
    """A name that fits the room. Its end stays, where names often differ."""
    text = one_line(name)
    if text_width(text, size) <= room:
        return text
    end = _start(text[::-1], 0.3 * room, size)[::-1]
    return f"{_start(text, room - text_width(f'…{end}', size), size)}…{end}"


def labels(names: Iterable[object], room: float, size: float = SIZE) -> list[str]:
    """Names shortened to fit, and no two alike: those that would be keep the part that differs."""
    texts = [one_line(name) for name in names]
    short = [shortened(text, room, size) for text in texts]
    alike = defaultdict(list)
    for at, label in enumerate(short):
        alike[label].append(at)
    for places in alike.values():
        if len({texts[at] for at in places}) > 1:
            differences = _differences([texts[at] for at in places], room, size)
            for at, label in zip(places, differences, strict=True):
                short[at] = label
    counts, taken = Counter(short), set(short)
    for at, label in enumerate(short):
        number = 0
        while counts[label] > 1 and short[at] in taken:
            number += 1
            mark = f" #{number}"
            short[at] = shortened(label, room - text_width(mark, size), size) + mark
        taken.add(short[at])
    return short


def _differences(texts: list[str], room: float, size: float) -> list[str]:
    """Each text's start, and then what follows from the word at which they part."""
    is_shared = (len(set(letters)) == 1 for letters in zip(*texts, strict=False))
    shared = texts[0][: len(list(takewhile(bool, is_shared)))]
    word = re.search(r"[A-Za-z0-9]{0,8}$", shared)
    parting = word.start() if word else len(shared)
    start = _start(shared[:parting], 0.35 * room, size)
    if len(start) == parting:  # They part early, so their starts tell them apart.
        return [_cut(text, room, size) for text in texts]
    return [_cut(f"{start}…{text[parting:]}", room, size) for text in texts]


def _cut(text: str, room: float, size: float) -> str:
    if text_width(text, size) <= room:
        return text
    return _start(text, room - text_width("…", size), size).rstrip() + "…"


def wrapped(text: object, room: float, size: float = SIZE, most: int = 4) -> list[str]:
    """Lines that fit the room, broken between words where that can be done."""
    lines = [""]
    pieces = [one_line(text)]
    for pattern in _BREAKS:
        pieces = [
            part
            for own in pieces
            for part in (
                re.findall(pattern, own) if text_width(own.rstrip(), size) > room else [own]
            )
        ]
    for piece in pieces:
        if lines[-1] and text_width((lines[-1] + piece).rstrip(), size) > room:
            lines.append("")
        lines[-1] += piece
    if len(lines) > most:
        lines[most - 1 :] = [shortened("".join(lines[most - 1 :]), room, size)]
    return [line.strip() for line in lines]


def fonts_for(text: str) -> list[str]:
    """Our font, and installed ones for the letters that it lacks. A browser finds its own."""
    lacking = {letter for letter in text if not _font(False).get_char_index(ord(letter))}
    families = [FONT]
    for path, font in _installed() if lacking else ():
        if found := {letter for letter in lacking if font.get_char_index(ord(letter))}:
            _register(path)
            families.append(font.family_name)
            lacking -= found
    return families


@cache
def _installed() -> list[tuple[str, FT2Font]]:
    """Upright fonts, sans serif first. matplotlib's own list lacks any that came after it."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if font.scalable and font.style_name in ("Regular", "Book", "Normal", "W3"):
                fonts.append((path, font))
    return sorted(fonts, key=lambda found: "Sans" not in found[1].family_name)


@cache
def _register(path: str) -> None:
    font_manager.fontManager.addfont(path)
