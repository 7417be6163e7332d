"""CSV, TSV and their kin: Python reads the first lines to learn the layout, and Arrow the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fewer.errors import InputError, counted
from fewer.tables.layout.body import table_under
from fewer.tables.layout.header import HEAD_ROWS, Header, find_header, is_value, is_word
from fewer.tables.limits import check_shape
from fewer.tables.names import name_key
from fewer.tables.raw import Raw, Request

# In a tie the earlier wins: a comma is the likelier to be part of a cell.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_LONGEST_LINE = 1 << 25
_HEAD_BYTES = 1 << 19
_ODD_QUOTES = re.compile(rb'(?m)^[^"\n]*+(?:"[^"\n]*+"[^"\n]*+)*+"')


class _Dialect(NamedTuple):
    separator: str
    has_quotes: bool = True
    is_padded: bool = False

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(
            (line.strip() + "\n" for line in lines) if self.separator == " " else lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE,
            skipinitialspace=self.is_padded or self.separator == " ",
        )


# A table of one column has no separator; this one occurs in no text.
_NONE = "\x1f"


def read_delimited(content: bytes, request: Request) -> Raw:
    """Read UTF-8 text."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    line_count = content.count(b"\n") or content.count(b"\r")
    check_shape(line_count - 1, 1)
    if hint := re.match(rb'"?sep=([\t -~])"?[\r\n]+', content):  # Excel's way to name the separator
        content, separator = content[hint.end() :], hint[1].decode()
    else:
        separator = _find_separator(_first_lines(content), request.needed)
    if separator == " " and b"\t" in content:
        content = content.replace(b"\t", b" ")
    content, dialect = _settle_quotes(content, separator)

    lines = _first_lines(content)
    reader = dialect.reader(lines)
    rows, line_ends = [], [0]
    for row in reader:
        rows.append(row)
        line_ends.append(reader.line_num)
    header = find_header(rows, request.needed)
    header, width = _with_width(header, rows, dialect, is_quoted=content.startswith(b'"'))
    check_shape(line_count - header.start, width)

    skipped = line_ends[header.start]
    start, end = sum(len(line.encode()) for line in lines[:skipped]), len(content)
    while end > start and content[end - 1] in b"\r\n\x1a":
        end -= 1
    if end == start:
        raise InputError("It has a header, but no rows under it.")
    body = pa.py_buffer(content)[start:end]
    skips_blank_lines = width > 1 and request.keeps_empty_rows(header.names)
    table, short_lines = None, list[int]()
    if not dialect.is_padded and separator != " ":
        with suppress(pa.ArrowInvalid):  # the rows differ in width, or one is very long
            table = _parse(body, dialect, width, skips_blank_lines, block=1 << 20)
    if table is None:
        body, short_lines = _squared(body, dialect, width, skipped)
        table = _parse(body, _Dialect(","), width, skips_blank_lines, block=_LONGEST_LINE)

    raw = table_under(header, table.columns, request)
    raw.separator = separator
    if separator != _NONE:
        raw.notes.insert(0, f"Cells are separated by {_SEPARATORS.get(separator, separator)}.")
    if not dialect.has_quotes:
        raw.notes.append("Quotation marks do not enclose cells here, and were kept as text.")
    if short_lines:
        raw.warnings.append(
            f"{counted(len(short_lines), 'line')} had fewer than {width} cells, first line "
            f"{short_lines[0]}. The last cells were taken as empty."
        )
    return raw


def _lines(content: bytes | pa.Buffer) -> io.TextIOWrapper:
    return io.TextIOWrapper(pa.BufferReader(content), encoding="utf-8", newline="")


def _first_lines(content: bytes) -> list[str]:
    stream, lines, size = _lines(content), list[str](), 0
    while len(lines) < HEAD_ROWS and (size < _HEAD_BYTES or len(lines) < 8):
        if not (line := stream.readline(_LONGEST_LINE)):
            break
        check_shape(1, max(map(line.count, "\t;,|")))
        if len(line) == _LONGEST_LINE:
            raise InputError(
                f"Line {len(lines) + 1} is past the limit of {_LONGEST_LINE:,} letters."
            )
        lines.append(line)
        size += len(line)
    return lines


def _find_separator(lines: list[str], needed: frozenset[str]) -> str:
    """The separator that splits the most lines into equally many cells.

    `csv.Sniffer` gives up on titles, and CleverCSV splits one column of 1,5 or of prose in two.
    """
    lines = [line for line in lines if line.strip() and not line.startswith(("# ", "##"))]
    cells = [line.strip() for line in lines]
    if not lines or name_key(cells[0].strip('"')) in needed:
        return _NONE
    has_one_name = is_word(cells[0]) and not re.search("[\t;,|]", cells[0])
    if has_one_name and not any(map(is_word, cells[1:])):  # such as 1,5 under one name
        return _NONE

    def evenness(separator: str) -> float:
        if not any(separator in line for line in lines):
            return 0
        dialect = _Dialect(separator, is_padded=True)
        rows = list(dialect.reader(lines))
        widths = [len(row) for row in rows]
        is_prose = all(line.count(separator) == line.count(f"{separator} ") for line in lines)
        if widths[0] == 1 and is_prose and not any(map(is_value, rows[-1])):
            return 0
        split = Counter(width for width in widths if width > 1)
        share = max(split.values(), default=0) / len(widths)
        ends_evenly = len(widths) > 1 and widths[-1] == widths[-2] > 1 and len(widths) < 10
        return share if share >= 0.5 or widths[0] > 1 or ends_evenly else 0

    best = max("\t;,|", key=evenness)
    if evenness(best):
        return best
    rows = [line.split() for line in lines[len(lines) // 2 :]]
    is_grid = len({len(row) for row in rows}) == 1 < len(rows[0]) and not all(map(is_value, cells))
    return " " if is_grid and any(map(is_value, rows[-1])) else _NONE


def _settle_quotes(content: bytes, separator: str) -> tuple[bytes, _Dialect]:
    """Quotes enclose cells if they pair up throughout. Else they are text, or a fault."""
    if b'"' not in content:
        return content, _Dialect(separator)
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?: *"(?:[^"]|"")*" *| *[^" {mark}\r\n][^{mark}\r\n]*| *)'
    paired = rf"^{cell}(?:[{mark}\r\n]{cell})*\x1a?$"
    padded, plain = f'{separator} "'.encode(), _Dialect(separator, has_quotes=False)

    def widths() -> list[int]:
        return [len(row) for row in plain.reader(_lines(content)) if row]

    for escape in (b"", b'\\"'):
        text = content.replace(escape, b'""') if escape else content
        end = text.find(b"\n", text.rfind(b'"')) + 1 or len(text)
        if pc.match_substring_regex(pa.scalar(text[:end], pa.large_binary()), paired).as_py():
            # Two stray quotes on different lines pair up too, and would swallow the rows between.
            if separator == "\t" and _ODD_QUOTES.search(text) and len(set(widths())) == 1:
                return content, plain
            return text, _Dialect(separator, is_padded=text.find(padded, 0, end) >= 0)
    if not content.startswith(b'"') and len(set(widths()) - {1}) <= 1:
        return content, plain
    reader = csv.reader(_lines(content), delimiter=separator, strict=True)
    line = 0
    with suppress(csv.Error):
        for _ in reader:
            line = reader.line_num
    raise InputError(
        f'A quotation mark on line {line + 1} is not closed. Remove it, or write it twice ("").'
    )


def _with_width(
    header: Header, rows: list[list[str]], dialect: _Dialect, is_quoted: bool
) -> tuple[Header, int]:
    data = [row for row in islice(rows, header.start, None) if len(row) > 1]
    usual = Counter(map(len, data)).most_common(1)[0][0] if data else 1
    if not header.names:
        return header, usual
    # R writes no name, and no separator, above its row names.
    lacks_one = usual == len(header.names) + 1 and any(row[-1].strip() for row in data)
    has_row_names = len({row[0] for row in data}) == len(data)
    if lacks_one and has_row_names and (is_quoted or dialect.separator != ","):
        return replace(header, names=["", *header.names]), usual
    return header, len(header.names)


def _parse(
    body: pa.Buffer, dialect: _Dialect, width: int, skips_blank_lines: bool, block: int
) -> pa.Table:
    names = [str(at) for at in range(width)]
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        # Each block costs a call per column, so a wide table gets large blocks.
        arrow_csv.ReadOptions(column_names=names, block_size=min(block + 4000 * width, 1 << 30)),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.has_quotes and '"',
            newlines_in_values=dialect.has_quotes,
            ignore_empty_lines=skips_blank_lines,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["", " ", "  ", "\xa0"],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )


def _squared(
    body: pa.Buffer, dialect: _Dialect, width: int, skipped: int
) -> tuple[pa.Buffer, list[int]]:
    """The rows as plain CSV of one width, and the lines that had to be padded."""
    output, short_lines = io.BytesIO(), []
    stream = io.TextIOWrapper(output, encoding="utf-8", newline="")
    writer, reader = csv.writer(stream), dialect.reader(_lines(body))
    for row in reader:
        if len(row) != width:
            if row and row[0].startswith("# "):
                row = row[:1]
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"Line {skipped + reader.line_num} has {len(row)} cells, but the table has "
                    f"{width} columns. Give every column a name, and put quotes around any cell "
                    "that holds the separator."
                )
            if 1 < len(row) < width:
                short_lines.append(skipped + reader.line_num)
            if len(row) > 1 or "".join(row).strip():
                row = row[:width] + [""] * (width - len(row))
            else:
                row = []
        writer.writerow(row)
    stream.flush()
    return pa.py_buffer(output.getvalue()), short_lines
