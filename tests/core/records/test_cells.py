import math
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_core.records.cells import level_key, number
from kernelgate_core.records.column import EMPTY, FIRST_LEVEL, UNKNOWN, Column
from kernelgate_core.records.plates import is_personal, plate
from kernelgate_core.records.times import EPOCH, moment

KINDS = [Column("c", "amount"), Column("c", "time"), Column("c", "plate"), Column("c", "category", ("2", "Pear"))]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 12.5 ", 12.5),
        ("12,5", 12.5),
        ("0,125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1 234,5", 1234.5),
        ("１２．５", 12.5),
        ("¥89", 89),
        ("89元", 89),
        ("−3", -3),
        ("(3.5)", -3.5),
        ("$ -", 0),
        ("12%", 0.12),
        ("1,234", math.inf),
        ("12 kg", math.inf),
        ("#DIV/0!", math.inf),
        ("1,2,3", math.inf),
    ],
)
def test_numbers_are_read_unless_their_spelling_is_open_to_doubt(text, value):
    assert number(text) == value


@pytest.mark.parametrize("text", ["", " ", "N/A", "null", "—", "无"])
def test_marks_of_an_empty_cell_are_missing(text):
    assert math.isnan(number(text))
    assert math.isnan(moment(text))
    assert level_key(text) == ""


@pytest.mark.parametrize(
    "cell",
    [
        "2024-11-23 19:59:00",
        "2024-11-23T19:59:00+08:00",
        "2024-11-23T19:59:00.000Z",
        "2024/11/23 19:59",
        "2024.11.23 7:59 PM",
        "2024年11月23日 19时59分",
        "2024年11月23日下午7:59",
        "23/11/2024 19:59",
        "11/23/2024 7:59:00 pm",
        "23-Nov-24 19:59",
        "Sat, Nov 23, 2024 19:59",
        "20241123195900",
        20241123195900.0,
        45619 + 1199 / 1440,
        1732391940.0,
    ],
)
def test_spellings_of_one_time(cell):
    assert Column("t", "time").read([cell]) == [(datetime(2024, 11, 23, 19, 59) - EPOCH).total_seconds()]


@pytest.mark.parametrize("text", ["03/11/2024", "2024-02-30", "2024-11-03 25:00", "soon", "12"])
def test_doubtful_and_impossible_times_are_unreadable(text):
    assert moment(text) == math.inf


def test_a_time_of_day_alone():
    assert moment("7:59") == moment("1899-12-31 07:59:00") == moment(479 / 1440) == 479 * 60
    assert moment("12:30 am") == 30 * 60


@pytest.mark.parametrize(
    ("text", "standard"),
    [
        ("鲁A·12345", "鲁A12345"),
        ("鲁a 1234b", "鲁A1234B"),
        ("鲁Ａ１２３４５", "鲁A12345"),
        ("粤B.D12345", "粤BD12345"),
        ("冀A1234挂", "冀A1234挂"),
        ("鲁A12345_1", "鲁A12345"),
        ("鲁A123", ""),
        ("A12345", ""),
    ],
)
def test_plates(text, standard):
    assert plate(text) == standard


def test_personal_values_are_found_inside_other_text():
    assert all(map(is_personal, ["call 138-1234-5678", 13812345678.0, "0531-8888 1234", "车 鲁A·12345 复检"]))
    assert not any(map(is_personal, ["S03", "2024-11-03 07:59:00", "0.13812345678", "01.11.2024 07", 1234.5]))


def test_a_category_ignores_case_width_and_how_a_number_is_written():
    assert KINDS[-1].read(["2.0", "02", "２", " pear", "", "plum"]) == [*[FIRST_LEVEL] * 3, 3, EMPTY, UNKNOWN]


@given(st.floats() | st.integers(0, 10**14).map(float), st.sampled_from(KINDS))
def test_a_cell_has_one_value_as_a_number_and_as_text(value, column):
    as_text, as_number = column.read([repr(value)]), column.read(np.array([value]))
    assert np.array_equal(as_text, as_number, equal_nan=True) or np.isinf([as_text, as_number]).all()


@given(st.text("0123456789-/:., e年月日Tpm%", max_size=20) | st.text(), st.sampled_from(KINDS))
def test_any_text_gives_the_same_value_beside_any_other(text, column):
    assert np.array_equal(column.read([text]), column.read([text, "neither a number nor a time"])[:1], equal_nan=True)
