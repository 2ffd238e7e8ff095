import pytest

from sayso.errors import Invalid, TooLarge
from sayso.tables import read_tables
from tests.support.documents import workbook

CLEAN = 'Name,Phone,Note\nCafé Müller,0441234,"Größe: 1,5; süß"\nCrêperie Noël,0775,\n'
ROWS = [["Café Müller", "0441234", "Größe: 1,5; süß"], ["Crêperie Noël", "0775", ""]]
SEMICOLONS = 'Name;Phone;Note\r\nCafé Müller;0441234;"Größe: 1,5; süß"\r\nCrêperie Noël;0775;\r\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        f"Clients, by name\r\n;;\r\n{SEMICOLONS}".encode("cp1252"),
        f"sep=;\r\n{SEMICOLONS}".encode(),
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(content):
    (table,) = read_tables("clients.csv", content)

    assert table.header == ["Name", "Phone", "Note"]
    assert [row.cells for row in table.rows] == ROWS


def test_a_workbook_gives_text_and_the_row_numbers_that_excel_shows():
    rows = {1: {"A": "Price list"}, 3: {"A": "Item", "B": "Price"}, 5: {"A": "Tea", "B": 12.0}}

    (table,) = read_tables("prices.xlsx", workbook(rows))

    assert (table.sheet, table.titles) == ("Prices", ["Price list"])
    assert (table.header, table.rows) == (["Item", "Price"], [(5, ["Tea", "12"])])


def test_a_formula_that_failed_is_not_read_as_an_empty_cell():
    rows = {1: {"A": "Item", "B": "Price"}, 2: {"A": "Tea", "B": "#N/A"}}

    assert read_tables("prices.xlsx", workbook(rows))[0].rows == [(2, ["Tea", "#N/A"])]


def test_a_quote_that_is_never_closed_is_refused_with_its_line():
    with pytest.raises(Invalid, match="Line 2"):
        read_tables("a.csv", b'a,b\n1,"open\n2,x\n3,y\n')


def test_a_stray_cell_at_the_far_corner_is_refused_before_the_sheet_is_loaded():
    with pytest.raises(TooLarge, match="cells"):
        read_tables("a.xlsx", workbook({1: {"A": "x"}, 1048576: {"XFD": "y"}}))


@pytest.mark.parametrize("filename", ["a.xlsx", "a.csv", "a.png"])
def test_what_is_not_a_table_is_refused(filename):
    with pytest.raises(Invalid):
        read_tables(filename, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
