"""Working out, from its first lines, how a text table is laid out.

Nothing is guessed where two readings would give different numbers: the message names the key
that settles it.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from suite.datasets.columns import Kind
from suite.datasets.declaration import TextOptions
from suite.errors import DataError

WHITESPACE = " "
NO_TEXT = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"]
NO_NUMBER = [*NO_TEXT, "-nan", "None", "-", "--", "."]
_NO_NUMBER = {form for word in NO_NUMBER for form in (word, word.lower(), word.upper())}
_SEPARATORS = ["\t", ";", "|", ",", WHITESPACE]
_LINES_TO_FIND_SEPARATOR = 60
# Wider than what can be read, so that "1,234.5" or "12 %" is refused rather than taken for text.
_LIKE_A_NUMBER = re.compile(
    r"['(]?[-+−]?[$€£]?(?:(?:\d+(?:[.,'’_ \u00a0\u202f]\d{3})*[.,]?\d*|[.,]\d+)(?:[ed][-+]?\d+)?"
    r"|inf|infinity)\s?[%$€£)]?|true|false",
    re.IGNORECASE,
)
_COMMA_NUMBER = re.compile(r"[-+−]?\d*,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_POINT_NUMBER = re.compile(r"[-+−]?[\d,]*\.\d+(?:[eE][-+]?\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_POINT_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}\.\d{3}")
_R_ROW_NAME = re.compile(r'"\d+"[^"]{2}')
_TMVA_HEADER = re.compile(r"[^\s:,;]+/[A-Za-z](?::[^\s:,;]+)*|[A-Za-z_]\w*(?::[A-Za-z_][\w/]*)+")


class Row(NamedTuple):
    line: int
    fields: list[str]


@dataclass(frozen=True)
class Layout:
    """`lines_before` precede the first row of data; `header` is the line with the names."""

    separator: str
    decimal: str
    kinds: dict[str, Kind]
    lines_before: int
    header: str | None
    notes: list[str]


def split_rows(
    lines: list[str], separator: str, first_line: int = 1, strict: bool = False
) -> list[Row]:
    """The rows that are not empty, with their fields trimmed."""
    if separator == WHITESPACE:
        lines = [WHITESPACE.join(line.split()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    rows, line = [], first_line
    try:
        for fields in reader:
            trimmed = [field.strip() for field in fields]
            if any(trimmed):
                rows.append(Row(line, trimmed))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"line {line:,} has a quote that is not closed ({error}). Mend it."
        ) from None
    return rows


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not _SPREADSHEET_ERROR.match(line)


def find_layout(lines: list[str], options: TextOptions, is_whole: bool) -> Layout:
    """`lines` are the first of the file, or all of it if `is_whole`."""
    skipped = options.skip_lines
    lines = [
        "" if i < skipped or line.lower().startswith("sep=") else line
        for i, line in enumerate(lines)
    ]
    body = ["" if is_comment(line) else line for line in lines]
    typed = _take_tmva_header(body)
    separator = options.separator or _find_separator([line for line in body if line.strip()])
    rows = split_rows(body, separator)
    if not rows:
        raise DataError("it holds no rows. Check that it is the right file.")
    width = _usual_width(rows)
    if separator != WHITESPACE:  # a row whose first text is like "#12" is no comment
        marked = [line if is_comment(line) and line[1:2] != " " else "" for line in lines]
        for row in split_rows(marked, separator):
            if len(row.fields) == width and any(map(_like_a_number, row.fields)):
                rows.append(row)
        rows.sort()
    start = 0 if typed or options.header is False else _first_data_row(rows, width, options.header)
    above, data = rows[:start], rows[start:]
    header = typed or _header_among(above, width)
    first_line = data[0].line if data else len(lines) + 1
    if header is None and options.header is not False:
        header = _commented_header(lines[: first_line - 1], separator, width)
    could_be_one = above and header is None and (separator, width) == (",", 2)
    if (
        could_be_one
        and not options.separator
        and all(_COMMA_NUMBER.fullmatch(lines[row.line - 1].strip()) for row in data)
    ):
        raise DataError(
            f"line {first_line} may hold two numbers, or one with a decimal comma. "
            'Set separator = "," for the first, or separator = ";" for the second.'
        )
    columns = list(zip(*(row.fields for row in data if len(row.fields) == width), strict=True))
    names = _names(header, width, columns, lines[first_line - 1] if data else "")
    kinds = [_kind(column, is_whole) for column in columns] or ["empty"] * width
    numbers = [column for column, kind in zip(columns, kinds, strict=False) if kind == "number"]
    titles = [row for row in above if row is not header]
    return Layout(
        separator,
        options.decimal or _find_decimal(numbers, separator),
        dict(zip(names, kinds, strict=True)),
        first_line - 1,
        lines[header.line - 1] if header else None,
        [
            f"line {row.line} is taken for a title: {lines[row.line - 1]!r:.60}"
            for row in titles[:3]
        ],
    )


def _take_tmva_header(body: list[str]) -> Row | None:
    """TMVA's `var1/F:var2/F`, which is removed from `body` with all above it."""
    for index, line in enumerate(body[:_LINES_TO_FIND_SEPARATOR]):
        if _TMVA_HEADER.fullmatch(line.strip()) and ("/" in line or not any(body[:index])):
            body[: index + 1] = [""] * (index + 1)
            return Row(index + 1, [name.partition("/")[0] for name in line.strip().split(":")])
    return None


def _like_a_number(field: str) -> bool:
    return len(field) < 400 and _LIKE_A_NUMBER.fullmatch(field) is not None


def _usual_width(rows: list[Row]) -> int:
    """Of widths that are equally common, the greatest: titles and cut-off lines are short."""
    counts = Counter(len(row.fields) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _find_separator(lines: list[str]) -> str:
    """The one that gives rows of one width, and the most fields that are numbers."""

    def merit(separator: str) -> float:
        rows = split_rows(lines[:_LINES_TO_FIND_SEPARATOR], separator)
        if not rows or (width := _usual_width(rows)) == 1:
            return 0.0
        regular = [row.fields[:50] for row in rows if len(row.fields) == width]
        fields = [field for row in regular for field in row if field]
        numbers = sum(map(_like_a_number, fields)) / max(len(fields), 1)
        # Spaces also occur within names and texts, so they must do clearly better.
        return len(regular) / len(rows) + numbers - 0.1 * (separator == WHITESPACE)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    if any(merits[separator] for separator in _SEPARATORS[:-1]):
        plain = max(_SEPARATORS[:-1], key=merits.__getitem__)
        if plain != "\t" and any(", " in line or "; " in line for line in lines[-1:]):
            return plain
    return max(_SEPARATORS, key=merits.__getitem__)


def _kind(fields: tuple[str, ...], is_whole: bool) -> Kind:
    """Mostly numbers is numbers, so that a stray word is an error and changes no column's kind."""
    given = [field for field in fields if field not in _NO_NUMBER]
    if not given:
        return "empty" if is_whole else "number"
    spread = given[:: max(1, len(given) // 50)]
    return "number" if 2 * sum(map(_like_a_number, spread)) >= len(spread) else "text"


def _first_data_row(rows: list[Row], width: int, has_header: bool | None) -> int:
    full = [index for index, row in enumerate(rows) if len(row.fields) == width]
    later = list(zip(*(rows[index].fields for index in full[len(full) // 2 :][:200]), strict=True))
    numeric = [place for place, column in enumerate(later) if _kind(column, True) == "number"]
    filled = [index for index in full if 2 * sum(map(bool, rows[index].fields)) > width] or full
    if has_header or not numeric:
        return filled[0] + 1
    for index in full:
        cells = [rows[index].fields[place] for place in numeric]
        given = [cell for cell in cells if cell not in _NO_NUMBER]
        if index == filled[0]:
            columns = [later[place] for place in numeric]
            counted = _columns_counted(given)
            fractions = sum(not all(f.lstrip("-").isdigit() for f in each) for each in columns)
            if counted and fractions >= 2:
                continue
            if counted > 2 or _could_be_numbered_names(cells, columns):
                raise DataError(
                    f"line {rows[index].line} could be names or data. "
                    "Set `header` to true or false."
                )
        share = sum(map(_like_a_number, given)) / len(given) if given else float(index >= filled[0])
        # A row of data with a stray word must not pass for names: its error names the word.
        has_fraction = any(map(_POINT_NUMBER.fullmatch, given))
        if share == 1 or (share > 0 and index > filled[0]) or (share >= 0.5 and has_fraction):
            return index
    return filled[0] + 1


def _columns_counted(cells: list[str]) -> int:
    """How many of the cells count 0, 1, 2, ..., as pandas heads unnamed columns; else 0."""
    counting = [cell for cell in cells if cell.isdigit()]
    is_count = counting == [str(place) for place in range(len(counting))]
    return len(counting) if is_count and len(counting) >= max(2, len(cells) - 2) else 0


def _could_be_numbered_names(cells: list[str], columns: list[tuple[str, ...]]) -> bool:
    """Rising whole numbers, such as years or mass points, above nothing but fractions."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    rises = all(int(one) < int(other) for one, other in pairwise(cells))
    return rises and not any(field.isdecimal() for column in columns for field in column)


def _header_among(above: list[Row], width: int) -> Row | None:
    for row in above:
        if all(map(_like_a_number, row.fields)) and len(row.fields) != width:
            raise DataError(
                f"line {row.line} has {len(row.fields)} fields, but most have {width}. "
                "Mend it, or pass over it with `skip_lines`."
            )
    full = [
        row for row in above if len(row.fields) == width and 2 * sum(map(bool, row.fields)) > width
    ]
    if len(full) > 1:
        raise DataError(
            f"lines {full[-2].line} and {full[-1].line} could both be the header. Keep one line "
            "of names, with no units below it, or pass over a title with `skip_lines`."
        )
    if full or not above:
        return full[0] if full else None
    last = above[-1]
    named = sum(map(bool, last.fields))
    is_sparse_header = len(last.fields) == width and not last.fields[0]
    return last if is_sparse_header or (named > 1 and abs(len(last.fields) - width) <= 1) else None


def _commented_header(lines: list[str], separator: str, width: int) -> Row | None:
    """The `# x y z` that numpy's savetxt writes."""
    for index, line in reversed(list(enumerate(lines))):
        if is_comment(line):
            rows = split_rows([line.lstrip("# \t")], separator, index + 1)
            is_header = rows and len(rows[0].fields) == width
            return rows[0] if is_header and not any(map(_like_a_number, rows[0].fields)) else None
    return None


def _names(
    header: Row | None, width: int, columns: list[tuple[str, ...]], first_line: str
) -> list[str]:
    if header is None:
        return [f"x{index}" for index in range(width)]
    names = list(header.fields)
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1 and columns:
        if not any(columns[-1]):  # each row ends in a separator
            names.append("")
        elif _R_ROW_NAME.match(first_line) or columns[0][:3] == ("1", "2", "3"):  # R's row names
            names.insert(0, "")
    if len(names) != width:
        raise DataError(
            f"line {header.line} has {len(names)} names, but the rows have {width} fields. "
            "Give each column one name, in quotes if it holds the separator; "
            "or, if the line is a title, pass over it with `skip_lines`."
        )
    names = [name or f"Unnamed: {index}" for index, name in enumerate(names)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise DataError(f"{count} columns are called {name!r} in line {header.line}. Rename them.")
    return names


def _find_decimal(columns: list[tuple[str, ...]], separator: str) -> str:
    with_comma = [field for column in columns for field in column if "," in field]
    with_comma = list(filter(_COMMA_NUMBER.fullmatch, with_comma))
    with_point = [field for column in columns for field in column if "." in field]
    if not with_comma:
        if separator == ";" and with_point and all(map(_POINT_THOUSANDS.fullmatch, with_point)):
            raise _ambiguous(with_point[0], ".")
        return "."
    if not all(map(_THOUSANDS.fullmatch, with_comma)):
        return ","
    if any(map(_POINT_NUMBER.fullmatch, with_point)):
        return "."
    if separator == ";":
        return ","
    raise _ambiguous(with_comma[0], ",")


def _ambiguous(number: str, mark: str) -> DataError:
    return DataError(
        f"{number!r} may have a decimal mark or a thousands separator. "
        f'Set decimal = "{mark}" for the first; for the second, save the numbers without it.'
    )
