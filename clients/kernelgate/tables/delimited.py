"""CSV and its relatives, and JSON Lines."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import polars as pl
from charset_normalizer import from_bytes

from kernelgate.errors import InputError
from kernelgate.tables.layout import (
    HEAD_ROWS,
    Grid,
    column_names,
    data_rows,
    first_record,
    frame_grid,
    header_row,
    is_comment,
)
from kernelgate.tables.records import columns_of

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
_SEPARATORS = "\t;,|"
PART_BYTES = 1 << 23
_HEAD_BYTES = 1 << 22
_JSON_RECORDS_AT_ONCE = 20_000


def as_utf8(data: bytes) -> bytes:
    if data.isascii() and b"\0" not in data[:64]:
        return data
    if (match := from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()) is None:
        raise InputError("It is not a CSV, Excel, Parquet or JSON Lines file in a known encoding; save it as UTF-8.")
    return str(match).lstrip("\ufeff").encode()


def head_rows(text: bytes) -> tuple[str, list[list[str]], list[int]]:
    """The separator that splits the first rows most evenly, those rows, and the offset at which each ends."""

    def split(separator: str) -> tuple[str, list[list[str]], list[int]]:
        lines = io.StringIO(text[:_HEAD_BYTES].decode(errors="ignore"), newline="")
        sizes: list[int] = [0]

        def measured(line: str) -> str:
            sizes[0] += len(line.encode())
            return line

        reader = csv.reader(map(measured, lines), delimiter=separator, skipinitialspace=True)
        rows = [(row, sizes[0]) for row in islice(reader, HEAD_ROWS)]
        return separator, [row for row, _ in rows], [end for _, end in rows]

    def evenness(rows: list[list[str]]) -> tuple[int, int]:
        widths = Counter(len(row) for row in rows if len(row) > 1 and not is_comment(row))
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    try:
        splits = [split(separator) for separator in _SEPARATORS]
    except csv.Error as error:
        raise InputError(
            f"It cannot be read as CSV ({error}); look for a quotation mark that is not closed."
        ) from error
    best = max(splits, key=lambda split: evenness(split[1]))
    # A single column has no separator, though some of its cells may hold commas.
    return best if evenness(best[1])[0] > sum(map(any, best[1])) / 4 else splits[0]


def read_delimited(text: bytes) -> Grid:
    separator, head, ends = head_rows(text)
    place = header_row(head)
    # One more column catches the rows that have more cells than the header.
    names, unnamed = column_names([*head[place], ""])
    start, mark = ends[first_record(head, place) - 1], re.escape(separator.encode())
    spaced_quote = re.compile(rb'(?<=%b) +(?="[^"\r\n%b])' % (mark, mark))  # as in: 1, "white, fresh"
    lone_returns, any_spaced = re.search(rb"\r[^\n]", text[:_HEAD_BYTES]), b' "' in text[:_HEAD_BYTES]

    def parts() -> Iterator[pl.DataFrame]:
        for part in _whole_rows(text, start, b"\r" if b"\n" not in text else b"\n"):
            part = part.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if lone_returns else part
            yield pl.read_csv(
                (spaced_quote.sub(b"", part) if any_spaced else part).rstrip(b"\x1a"),
                separator=separator,
                has_header=False,
                schema=dict.fromkeys(names, pl.String),
                missing_columns="insert",
                truncate_ragged_lines=True,
                raise_if_empty=False,
            )

    return Grid(lambda: map(data_rows, parts()), separator, unnamed)


def _whole_rows(text: bytes, start: int, newline: bytes) -> Iterator[bytes]:
    """Parts that end outside quotation marks. All the cells as strings at once would be thrice the file's size."""
    while start < len(text):
        end = text.find(newline, start + PART_BYTES) + 1 or len(text)
        quotes = text.count(b'"', start, end) if text.find(b'"', start, end) >= 0 else 0
        while quotes % 2 and end < len(text):
            line, end = end, text.find(newline, end) + 1 or len(text)
            quotes += text.count(b'"', line, end)
        yield text[start:end]
        start = end


def is_json(text: bytes) -> bool:
    return re.match(rb'\s*(\[\s*)?\{\s*["}]', text[:1024]) is not None


def read_json(text: bytes) -> Grid:
    """One object a line, or a list of objects. The values of a key need not all be of one type."""
    lines = [text] if text[:1024].lstrip().startswith(b"[") else text.splitlines()
    frames = []
    for start in range(0, len(lines), _JSON_RECORDS_AT_ONCE):
        some = enumerate(lines[start : start + _JSON_RECORDS_AT_ONCE], start + 1)
        records = [record for number, line in some if line.strip() for record in _json_records(line, number)]
        frames.append(pl.DataFrame(columns_of(records), nan_to_null=True))
    return frame_grid(pl.concat(frames, how="diagonal_relaxed"))


def _json_records(line: bytes, number: int) -> list[dict[str, object]]:
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {number + error.lineno - 1} is not valid JSON: {error.msg}.") from error
    return value if isinstance(value, list) else [value]
