"""results.csv, in which a name stays a name when a spreadsheet opens it."""

import csv
import io
from typing import Any

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def csv_text(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0] if rows else [])
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{value}" if is_formula else value
