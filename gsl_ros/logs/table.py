"""A text table as an instrument or a spreadsheet saves it: find its header, then read columns."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.logs.columns import Column, recognised
from gsl_ros.sensing.samples import MAX_SAMPLES

MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 1000
HEAD_LINES = 500
"""The header and some data must lie within this many lines, and within `HEAD_CHARACTERS`."""
HEAD_CHARACTERS = 500_000
MISSING_MARKS = (-999.0, -999.9, -999.99, -999.999, -9999.0, -9999.9, -9999.99, -99999.0)

_SPACES = r"\s+"
_SEPARATORS = (",", ";", "\t", "|", _SPACES)
_VALUE = re.compile(r"[-+−(]?[.,]?\d|.*\d:\d\d")  # begins as a number does, or holds a time
_NOT_DATA = r"(?i:# |(?:grand )?(?:totals?|sum|average|mean):? *$)"


class _Layout(NamedTuple):
    score: tuple[int, int]
    separator: str
    header: int
    first_row: int
    rows: list[list[str]]


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        line, separator = " ".join(line.split()), " "
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _layout(lines: list[str], separator: str, asked: Collection[str]) -> _Layout | None:
    """Of the rows above data and as wide as it, the one with most names of use is the header."""
    rows = [_split(line.lstrip("#%"), separator) for line in lines]
    values = [sum(bool(_VALUE.match(cell[:60])) for cell in row) for row in rows]
    data = [number for number, row in enumerate(rows) if values[number] > 1]
    if not data:
        return None
    width = Counter(len(rows[number]) for number in data).most_common(1)[0][0]
    best = None
    for number, row in enumerate(rows[: data[-1]]):
        fits = len(row) == width if separator == _SPACES else len(row) >= width - 1
        if fits and sum(map(bool, row)) > max(2 * values[number], 1):
            score = recognised(row, asked), len(set(row) - {""})
            if best is None or score > best.score:
                below = range(number + 1, len(rows))
                first = next(n for n in below if values[n] > lines[n].startswith("#"))
                best = _Layout(score, separator, number, first, rows)
    return best


def _has_decimal_commas(cells: list[str], separator: str) -> bool:
    commas = [cell for cell in cells if re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", cell)]
    points = [cell for cell in cells if re.fullmatch(r"[-+]?\d*\.\d+([eE][-+]?\d+)?", cell)]
    maybe_thousands = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in commas)
    return len(commas) > len(points) and (separator == ";" or not maybe_thousands)


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES:,} bytes for a table")
    if size > MAX_SAMPLES:
        with path.open("rb") as file:
            lines = 0
            while block := file.read(2**22):
                lines += block.count(b"\n") or block.count(b"\r")
                if lines > MAX_SAMPLES + HEAD_LINES:
                    raise InputError(f"it is over the limit of {MAX_SAMPLES:,} rows")


class Table:
    """`asked` are names of columns that the user gave; they help to find the header."""

    def __init__(self, path: Path, asked: Collection[str] = ()) -> None:
        _check_size(path)
        self.path = path
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(HEAD_CHARACTERS)
        if "\0" in head[:100]:
            raise InputError("it is not a bag, a journal or UTF-8 text; save a table as UTF-8 CSV")
        lines = head.replace("\0", "").split("\n")[:HEAD_LINES]
        layouts = [found for s in _SEPARATORS if (found := _layout(lines, s, asked))]
        if not layouts:
            raise InputError(
                f"there is no row of column names with data below it in its first {HEAD_LINES} "
                f"lines; it begins {head[:80]!r}"
            )
        layout = max(layouts, key=lambda layout: layout.score[0])
        self._separator, self._first_row = layout.separator, layout.first_row
        titles, data = layout.rows[layout.header], layout.rows[layout.first_row :]
        self._width = max(map(len, [titles, *data]))
        if self._width > MAX_COLUMNS:
            raise InputError(f"it is over the limit of {MAX_COLUMNS:,} columns")
        below = layout.rows[layout.header + 1 : layout.first_row]
        units = dict(enumerate(next((row for row in below if len(row) >= len(titles) - 1), [])))
        self.columns = [
            Column.parse(index, title, units.get(index, ""))
            for index, title in enumerate(titles)
            if title
        ]
        self._named_width = len(titles)
        self._decimal_comma = _has_decimal_commas(
            [cell for row in data[:100] for cell in row], self._separator
        )
        self.preamble = "\n".join(lines[: layout.header])
        self._cells = pd.DataFrame()

    @property
    def titles(self) -> str:
        """The columns' names, for a message."""
        return ", ".join(column.title[:40] for column in self.columns[:80])

    def stated(self, key: str) -> str | None:
        """The value of a line such as `# Unit = ppb` above the header. `key` is a pattern."""
        found = re.search(
            rf"^[#%\"' ]*(?:{key}) *[=:,;\t]+[ \"]*([^\s,;\"]+)", self.preamble, re.I | re.M
        )
        return found[1] if found else None

    def load(self, columns: Collection[Column], labels: Collection[Column] = ()) -> None:
        """Read these columns, `labels` as text. Rows are indexed by their line's number."""
        kept = sorted({column.index for column in columns})
        parts = []
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            for _ in range(self._first_row):
                file.readline()
            try:
                for part in pd.read_csv(
                    file,
                    sep=self._separator,
                    names=range(self._width + 1),
                    decimal="," if self._decimal_comma else ".",
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    converters={column.index: lambda c: c.strip() or None for column in labels},
                    low_memory=False,
                    chunksize=500_000 // self._width,
                ):
                    if not isinstance(part.index, pd.RangeIndex):
                        raise pd.errors.ParserError("too many values in line 1")
                    part.index += self._first_row + 1
                    parts.append(self._data_rows(part)[kept])
            except pd.errors.ParserError as error:
                reason = str(error).rpartition("C error: ")[2].strip()
                reason = re.sub(
                    r"(?<=line )\d+|(?<=row )\d+",
                    lambda n: str(int(n[0]) + self._first_row),
                    reason,
                )
                raise InputError(f"its rows do not match its header: {reason}") from None
        self._cells = pd.concat(parts)

    def _data_rows(self, part: pd.DataFrame) -> pd.DataFrame:
        """Without empty rows, remarks, totals, and the header that a restarted logger repeats."""
        filled = part.notna()
        keep = filled.sum(axis=1) > 1
        if not pd.api.types.is_numeric_dtype(part[0]):
            keep &= ~part[0].astype(str).str.match(_NOT_DATA, na=False)
        keep &= ~part[self.columns[-1].index].isin([self.columns[-1].title])
        overlong = keep & filled.iloc[:, self._named_width :].any(axis=1)
        if overlong.any():
            raise InputError(f"line {overlong.idxmax()} has more values than there are columns")
        return part[keep]

    def labels(self, column: Column) -> pd.Series:
        """A column that was loaded as labels; blank cells are empty."""
        return self._cells[column.index].fillna("")

    def text(self, column: Column) -> pd.Series:
        """The cells that hold a digit, as tidy text; the others, such as `No Data`, are missing."""
        cells = self._cells[column.index].dropna().astype(str).str.normalize("NFKC").str.strip()
        return cells[cells.str.contains(r"\d") & ~cells.str.startswith("#")]

    def is_numeric(self, column: Column) -> bool:
        """Whether the column holds numbers, and not dates or times of day."""
        cells = self._cells[column.index].dropna()[:20].astype(str)
        return not cells.str.contains(r"\d[-:/]\d|\d\.\d+\.\d|\d[- ][A-Za-z]{3}.*\d").any()

    def spread(self, values: pd.Series) -> Array:
        """One value for each row of the table, NaN where `values` has none."""
        return values.reindex(self._cells.index).to_numpy(float, copy=True)

    def numbers(self, column: Column, missing: Collection[float] = ()) -> Array:
        """The column's values; NaN for blanks, words and missing-value marks."""
        cells = self._cells[column.index]
        if not pd.api.types.is_numeric_dtype(cells):
            cells = self._parse_numbers(column)
        values = self.spread(cells)
        values[~np.isfinite(values) | np.isin(values, list(missing))] = np.nan
        return values

    def _parse_numbers(self, column: Column) -> pd.Series:
        text = self.text(column).str.replace("−", "-")
        if column.unit:
            text = text.str.removesuffix(column.unit).str.strip()
        # Parts of the column that were clean are numbers already, and print with a point.
        was_text = self._cells[column.index][text.index].map(lambda cell: isinstance(cell, str))
        group, point = (r"[. ']", ",") if self._decimal_comma else (r"[, ']", r"\.")
        grouped = text.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{group}\d{{3}})+{point}\d+")
        text[grouped] = text[grouped].str.replace(group, "", regex=True)
        if self._decimal_comma:
            text = text.mask(was_text, text.str.replace(".", "?").str.replace(",", "."))
        clean = text.str.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
        if not clean.all():
            line = (~clean).idxmax()
            raise InputError(
                f"line {line} has {self._cells[column.index][line]!r:.40} in column "
                f"'{column.title}', which is not a plain number; correct it or leave it blank"
            )
        return text.map(float)
