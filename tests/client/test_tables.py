import io
import subprocess
import sys
import zipfile
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from kernelgate.errors import InputError
from kernelgate.tables import delimited, sheet
from kernelgate.tables.records import columns_of
from kernelgate.tables.sheet import read, read_values

HEADER = "货物,总重(吨),出口时间\n"
BODY = "白菜,1234.5,2024-11-23 07:59:00\n活鱼,8.25,2024-11-03 19:00:00\n苹果,,2024-11-04 00:30:00\n"
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = {
    "货物": ["白菜", "活鱼", "苹果"],
    "总重(吨)": [1234.5, 8.25, None],
    "出口时间": ["2024-11-23 07:59:00", "2024-11-03 19:00:00", "2024-11-04 00:30:00"],
}
FRAME = pl.DataFrame(EXPECTED).with_columns(pl.col("出口时间").str.to_datetime())


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def cells(source, **options):
    [chunk] = read(source, **options).chunks()
    return pl.DataFrame(chunk, nan_to_null=True).to_dict(as_series=False)


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy/m/d h:mm"}) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for place, row in enumerate(rows, 1):
                page.write_row(place, 1, row)
    return data.getvalue()


def dumped(method):
    data = io.BytesIO()
    method(data)
    return data.getvalue()


SAVED = {
    "gb18030": CLEAN.encode("gb18030"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal commas": SEMICOLONS,
    "point thousands": "sep=;\n" + SEMICOLONS.replace("1234", "1.234"),
    "comma thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "spaced quotes": CLEAN.replace(",1234.5", ', "1,234.5"'),
    "titles and blanks": "绿通台账,,\n\n,,\n" + CLEAN.replace("活鱼", "\n,,\n活鱼") + "\n",
    "particulars": "账号:,12345\n期间:,2024-11\n" + CLEAN,
    "full particulars": "站名:,北站,2024\n" + CLEAN,
    "subtotals": CLEAN.replace("活鱼", "白菜 汇总,1234.5,\n活鱼") + "Grand Total,1242.75,\n",
    "units": HEADER + ",t,\n" + BODY,
    "rule": HEADER + "---,-,\n" + BODY,
    "repeated header": CLEAN.replace("活鱼", HEADER + "活鱼"),
    "total and signature": CLEAN + "合计,1242.75,\n制表人：李,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "not available": CLEAN.replace(",,", ",N/A,"),
    "day first": CLEAN.replace("2024-11-23", "23/11/2024").replace("2024-11-03", "3/11/2024"),
    "month first": CLEAN.replace("2024-11-23", "11/23/24").replace("2024-11-03", "11/03/24"),
    "json lines": dumped(FRAME.write_ndjson),
    "json": dumped(FRAME.write_json),
    "parquet": dumped(FRAME.write_parquet),
    "excel": workbook(cover=[["绿通"]], data=[["台账"], [], FRAME.columns, *FRAME.rows(), [], ["合计", 1242.75]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_cells(file, form):
    assert cells(file(SAVED[form])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        ("# of axles,cargo\n2,pears\n3,fish\n", "# of axles", [2, 3]),
        ("brand,town,litres\nShell,Ulm,30\nTotal,Ulm,\nTotal,Kiel,40\n", "brand", ["Shell", "Total", "Total"]),
        ("cargo,axles,weight\nfish,unknown,unknown\nfish,2,8\npears,3,9\nfish,2,7\n", "axles", ["unknown", *"232"]),
    ],
    ids=["header like a comment", "category like a total", "record like units"],
)
def test_a_row_that_only_resembles_clutter_is_kept(file, content, column, expected):
    assert cells(file(content))[column] == expected


def test_an_empty_column_of_a_workbook_prints_no_warning(file):
    path = file(workbook(data=[["a", "note", "b"], [1, None, 2]]))
    code = "import sys, kernelgate.tables.sheet as s; s.read(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", code, path], check=True, capture_output=True).stderr == b""


def test_frames_give_the_same_cells():
    assert cells(FRAME) == cells(pd.DataFrame(FRAME.to_dict(as_series=False))) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message", "options", "settled"),
    [
        ('a,b\n"1,234",x\n', "--decimal", {"decimal": "."}, 1234),
        ("a;b\n1.234;x\n", "--decimal", {"decimal": ","}, 1234),
        ("a,b\n03/11/2024,x\n", "--date-order", {"date_order": "mdy"}, "2024-03-11"),
        ("a,b\n13/11/2024,x\n11/13/2024,y\n", "starts with the day", {"date_order": "dmy"}, "2024-11-13"),
    ],
)
def test_what_is_ambiguous_takes_an_option(file, content, message, options, settled):
    with pytest.raises(InputError, match=message):
        read(file(content))
    assert cells(file(content), **options)["a"][0] == settled


def test_other_columns_settle_a_doubtful_one(file):
    assert cells(file("a;b\n1.234;0,5\n"))["a"] == [1234]


def test_a_bad_cell_travels_as_it_is_and_codes_keep_their_digits(file):
    found = cells(file("a;b;c\n1.234,5;007;12345678901234567\nabout 9;8;1\n"))
    assert found == {"a": ["1234.5", "about 9"], "b": ["007", "8"], "c": ["12345678901234567", "1"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("a,a\n1,2\n", "two columns named 'a'"),
        ("5.1,3.5\n4.9,3.0\n", "add a header row"),
        ("a,b\n1,2\n1,2\n1,2\n1,234,5\n", "Row 3 has more cells"),
        ('{"a": 1}\n{"a": \n', "Line 2 is not valid JSON"),
        ("<html><table><tr><td>a</td></tr></table>", "web page"),
        (b"PK\x03\x04 cut short", "workbook"),
        (workbook(may=[["a", "b"], [1, 2]], june=[["a", "b"], [3, 4]]), "both hold records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(file, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(file(content))


def test_a_long_file_is_cut_into_small_chunks_and_written_back_whole(file, tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "CHUNK_BYTES", 2000)
    monkeypatch.setattr(delimited, "PART_BYTES", 5000)
    rows = [f"{'oops' if n == 777 else n},{'长' * (n % 50)}\n" + "\n" * (n % 7 == 0) for n in range(1000)]
    table = read(file("n,note\n" + "".join(rows)))
    chunks = list(table.chunks())
    assert all(len("".join(chunk["note"]).encode()) <= 2000 for chunk in chunks)
    assert [float(n) for chunk in chunks for n in chunk["n"] if n != "oops"] == [*range(777), *range(778, 1000)]
    assert len(table) == len(pl.read_parquet(table.parquet())) == 1000
    table.write(tmp_path / "out.csv", {"score": [None] * 500 + list(range(500, 1000))})
    assert (tmp_path / "out.csv").read_text().splitlines()[-1] == f"999,{'长' * 49},999"


HOSTILE = '=name,verdict,n\n=1+1,@x,-5\n"{=A1}",白菜,+2\n -cmd|x,http://localhost,3\n'


def test_a_file_is_never_cut_inside_a_quoted_cell(file, monkeypatch):
    monkeypatch.setattr(delimited, "PART_BYTES", 7)
    table = read(file("n,note\n" + '1,"two\nlines, ""quoted"""\n\n2\n' * 9))
    assert [note for chunk in table.chunks() for note in chunk["note"]] == ['two\nlines, "quoted"', ""] * 9


def test_no_cell_of_a_written_csv_is_a_formula(file, tmp_path):
    read(file(HOSTILE)).write(
        tmp_path / "out.csv", {"verdict": ["pass", "=x", ""], "score": np.array([-1.5, np.nan, 2])}
    )
    assert (tmp_path / "out.csv").read_bytes().decode().splitlines() == [
        "\ufeff'=name,verdict,n,kernelgate verdict,score",
        "'=1+1,'@x,-5,pass,-1.5",
        "{=A1},白菜,+2,'=x,",
        '\' -cmd|x,http://localhost,3,"",2.0',
    ]


def test_no_cell_of_a_written_workbook_is_a_formula(file, tmp_path):
    read(file(HOSTILE)).write(tmp_path / "out.xlsx", {"score": [1.5, None, 2.0]})
    page = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in page
    assert "hyperlink" not in page
    assert cells(tmp_path / "out.xlsx") == cells(file(HOSTILE)) | {"score": [1.5, None, 2]}


def test_a_written_file_keeps_its_conventions_and_spares_the_input(file, tmp_path):
    table = read(path := file(SEMICOLONS))
    table.write(tmp_path / "out.csv", {"score": [0.5, 1.5, 2.5]})
    assert cells(tmp_path / "out.csv") == EXPECTED | {"score": [0.5, 1.5, 2.5]}
    with pytest.raises(InputError, match="overwrite the input"):
        table.write(path, {})


def test_lists_of_allowed_values(file):
    catalogue = "group,item\n白菜类,大白菜\n白菜类,普通白菜(油菜，小青菜)\n菌,木耳(不含干木耳)\n"
    values = set(read_values(file(catalogue.encode("gb18030"))))
    assert values >= {"大白菜", "普通白菜", "油菜", "小青菜", "木耳"}
    assert not values & {"item", "白菜类", "不含干木耳", "干木耳"}
    assert read_values(file("pears\n\napples, red\n", "list.txt")) == ["pears", "apples, red"]
    assert read_values(file("101\n102\n")) == ["101", "102"]
    assert read_values(file("S09\nS02\n")) == ["S09", "S02"]
    assert read_values(file("205\n101\n")) == ["205", "101"]
    assert read_values(file("pears\n")) == ["pears"]


def test_dicts_become_columns():
    first = {"a": 1, "b": "x", "c": 10**17, "d": datetime(2024, 11, 3), "e": True}
    columns = columns_of([first, {"a": Decimal("2.5"), "b": 2, "c": None, "d": pd.NaT}, {"b": float("nan")}])
    assert np.array_equal(columns.pop("a"), [1, 2.5, np.nan], equal_nan=True)
    assert columns == {
        "b": ["x", "2", ""],
        "c": [str(10**17), "", ""],
        "d": ["2024-11-03 00:00:00", "", ""],
        "e": ["true", "", ""],
    }


def test_dicts_need_no_polars():
    check = "import sys, kernelgate.tables.records; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
