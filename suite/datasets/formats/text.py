"""Delimited and whitespace-separated text, parsed block by block with pyarrow."""

import gzip
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from suite.datasets.columns import as_column
from suite.datasets.declaration import TextOptions
from suite.datasets.formats.base import EventTable, damaged
from suite.datasets.formats.text_layout import (
    NO_NUMBER,
    NO_TEXT,
    WHITESPACE,
    find_layout,
    is_comment,
    split_rows,
)
from suite.datasets.locations import FileLocation
from suite.errors import DataError

_HEAD_CHARACTERS = 150_000
_FEWEST_HEAD_LINES = 20
_BLOCK_CHARACTERS = 8_000_000
_MOST_LINES_IN_A_FIELD = 1000


class TextTable(EventTable):
    is_text = True

    def __init__(
        self, location: FileLocation, options: TextOptions, as_text: Collection[str], zipped: bool
    ):
        self.name, self._path, self._zipped = location.name, location.path, zipped
        with self._opened() as stream:
            head = "".join(
                stream.readline() for _ in range(options.skip_lines + _FEWEST_HEAD_LINES)
            )
            head += _next_block(stream, _HEAD_CHARACTERS)
            if "\0" in head:
                raise DataError("it is not UTF-8 text, ROOT or Parquet. Save it as one of those.")
            self._layout = find_layout(head.split("\n"), options, is_whole=not stream.read(1))
        self.kinds = {
            name: "text" if name in as_text else kind for name, kind in self._layout.kinds.items()
        }
        self.notes = [f"In {self.name}, {note}." for note in self._layout.notes]
        header = self._layout.header
        repeated = f"|\ufeff?{re.escape(header)}" if header else ""
        # Spreadsheets write an empty row as separators, and joined files repeat their header.
        self._idle_line = re.compile(
            rf'\n(?:[{re.escape(self._layout.separator)}" \t]+{repeated})(?=\n)'
        )

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        opener: Any = gzip.open if self._zipped else open
        try:
            with opener(self._path, "rt", encoding="utf-8-sig") as stream:
                yield stream
        except UnicodeDecodeError:
            raise DataError(f"{self.name} is not UTF-8 text. Save it as UTF-8.") from None
        except (OSError, EOFError, zlib.error) as error:
            raise damaged(self.name, error) from None
        except DataError as error:
            raise DataError(f"Cannot read {self.name}: {error}") from None

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        size = min(_BLOCK_CHARACTERS, max(rows * len(self.kinds) * 12, 65_536))
        with self._opened() as stream:
            for _ in range(self._layout.lines_before):
                stream.readline()
            done, block = 0, _next_block(stream, size)
            while block or not done:
                try:
                    yield self._parse(block, names)
                except pa.ArrowInvalid as error:
                    first_line = self._line_at(stream, done)
                    raise DataError(self._explain(block, first_line, names) or str(error)) from None
                done, block = done + max(len(block), 1), _next_block(stream, size)

    def _line_at(self, stream: TextIO, characters: int) -> int:
        """The line that starts so far into the data. Lines are counted only after a fault."""
        stream.seek(0)
        for line, text in enumerate(stream, 1):
            if line > self._layout.lines_before and (characters := characters - len(text)) < 0:
                return line
        return 1

    def _parse(self, block: str, names: list[str]) -> tuple[dict[str, Any], int]:
        layout = self._layout
        if '"' in block and block.count('"') % 2:
            self._check_quotes(block)
        block = self._idle_line.sub("", f"\n{block}\n")
        if layout.separator == WHITESPACE:
            lines = (line for line in block.split("\n") if "#" not in line or not is_comment(line))
            block = "\n".join(WHITESPACE.join(line.split()) for line in lines) + "\n"
        elif '"' in block:  # pyarrow sees a quote only at the very start of a field
            block = re.sub(rf'{re.escape(layout.separator)} +"', f'{layout.separator}"', block)
        content = block.encode()
        texts = [name for name in names if self.kinds[name] == "text"]
        table = self._arrow(content, names or list(self.kinds)[:1], texts)
        columns = {name: table[name] for name in names}
        untidy = [
            name for name in names if name not in texts and not _is_exact_number(columns[name])
        ]
        if untidy:
            written = self._arrow(content, untidy, untidy)
            columns |= {name: _tidy_numbers(written[name], layout.decimal) for name in untidy}
        columns |= {name: _blank(pc.utf8_trim_whitespace(columns[name]), NO_TEXT) for name in texts}
        return {name: as_column(column) for name, column in columns.items()}, table.num_rows

    def _check_quotes(self, block: str) -> None:
        """pyarrow would take all that follows an open quote for one field."""
        try:
            split_rows(block.split("\n"), self._layout.separator, strict=True)
        except DataError as error:
            raise pa.ArrowInvalid(str(error)) from None

    def _arrow(self, content: bytes, names: list[str], texts: list[str]) -> Any:
        return pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(column_names=list(self.kinds), block_size=1 << 21),
            pyarrow.csv.ParseOptions(
                delimiter=self._layout.separator,
                newlines_in_values=b'"' in content,
                invalid_row_handler=lambda row: "skip" if is_comment(row.text) else "error",
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(texts, pa.string()),
                null_values=NO_NUMBER,
                decimal_point=self._layout.decimal,
                check_utf8=False,
            ),
        )

    def _explain(self, block: str, first_line: int, names: list[str]) -> str | None:
        """Go slowly through a block that failed, to name the line at fault."""
        layout, width = self._layout, len(self.kinds)
        lines = ["" if line == layout.header else line for line in block.split("\n")]
        rows = []
        for row in split_rows(lines, layout.separator, first_line, strict=True):
            if len(row.fields) == width:
                rows.append(row)
            elif not is_comment(row.fields[0]):
                return (
                    f"line {row.line:,} has {len(row.fields)} fields, but the table has {width} "
                    "columns. If the file was cut short, copy it again; otherwise mend that line."
                )
        for place, name in enumerate(self.kinds):
            if name in names and self.kinds[name] != "text":
                fields = [row.fields[place] for row in rows]
                if (fault := _first_fault(fields, layout.decimal)) is not None:
                    return (
                        f"line {rows[fault].line:,} has {fields[fault]!r:.40} in the column "
                        f"{name!r}, which is not a plain number with the decimal mark "
                        f"{layout.decimal!r} and no thousands separator. Mend it, "
                        "leave it empty if it is missing, "
                        "set `decimal`, or list the column under `categories`."
                    )
        return None


def _next_block(stream: TextIO, size: int) -> str:
    """Whole lines, which do not end inside a quoted field."""
    parts = [stream.read(size), stream.readline()]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and parts[-1] and len(parts) < _MOST_LINES_IN_A_FIELD:
        parts.append(stream.readline())
        quotes += parts[-1].count('"')
    return "".join(parts)


def _is_exact_number(column: Any) -> bool:
    """pyarrow rounds ids that need all 64 bits to floats. The first rows will show such ids."""
    if not pa.types.is_floating(column.type):
        return bool(pa.types.is_integer(column.type))
    return not 2**63 <= (pc.max(column[:64]).as_py() or 0) <= 2**64


def _blank(texts: Any, words: list[str]) -> Any:
    return pc.if_else(pc.is_in(texts, pa.array(words)), None, texts)


def _tidy_numbers(texts: Any, decimal: str) -> Any:
    """Numbers with padding, a typeset minus or Fortran's exponent, and true and false."""
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    texts = _blank(texts, [word.lower() for word in NO_NUMBER])
    spellings = {"−": "-", r"^\+": "", "^true$": "1", "^false$": "0", r"d([-+]?\d+)$": r"e\1"}
    if decimal == ",":  # a point may then mark thousands, so it must not pass
        spellings |= {r"\.": "?", ",": "."}
    for pattern, replacement in spellings.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    if pc.all(pc.match_substring_regex(texts, r"^-?\d+$")).as_py():
        for whole in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return texts.cast(whole)
    return texts.cast(pa.float64())


def _first_fault(fields: list[str], decimal: str) -> int | None:
    """The place of the first field that `_tidy_numbers` refuses, by bisection."""
    texts = pa.array(fields, pa.string())
    start, stop = 0, 2 * len(fields)
    while start < len(fields):
        middle = max((start + stop) // 2, start + 1)
        try:
            _tidy_numbers(texts[start:middle], decimal)
            start = middle
        except pa.ArrowInvalid:
            if middle == start + 1:
                return start
            stop = middle
    return None
