import csv
import io

import pytest

from tests.sales.conftest import add, listed, names, upload
from tests.support.documents import workbook

CLEAN = """name,email,phone,last_activity_at,City
Café Müller,cafe@example.com,0441234567,2024-03-25,Köln
"Bäckerei, Nord",nord@example.com,0307654321,2024-04-03,Gießen
"""
AS_SAVED = """Kundenliste;;;;

Full Name;E-mail;Tel.;Last contact;City
Café Müller;cafe@example.com;0441234567;25.03.2024;Köln
Bäckerei, Nord; nord@example.com ;0307654321;3.4.2024;Gießen
;;;;
""".replace("\n", "\r\n").encode("cp1252")
CELLS = [dict(zip("BCDEF", row, strict=True)) for row in csv.reader(CLEAN.splitlines())]
SHOWN = ("name", "email", "phone", "last_activity_at", "fields")


def imported(caller, content, filename="clients.csv", **options):
    return caller.call("import_clients", **upload(content, filename), **options)


def details(caller):
    return [[client[name] for name in SHOWN] for client in listed(caller)]


@pytest.mark.parametrize(
    ("content", "filename"),
    [
        (AS_SAVED, "clients.csv"),
        (CLEAN.encode("utf-16"), "clients.csv"),
        (workbook(dict(enumerate(CELLS, 3))), "c.xlsx"),
    ],
    ids=["windows", "utf-16", "workbook"],
)
def test_a_file_as_people_save_it_gives_the_same_clients(sayso, owner, content, filename):
    imported(clean := sayso.new_owner(), CLEAN)

    assert imported(owner, content, filename)["created"] == 2
    assert details(owner) == details(clean)
    assert details(owner)[0][2:4] == ["0307654321", "2024-04-03T00:00:00Z"]


@pytest.mark.parametrize("heading", ["Last activity", "Birthday"])
def test_an_ambiguous_date_is_asked_about_before_anything_is_saved(owner, heading):
    content = f"email,{heading}\na@example.com,05/05/2024\nb@example.com,03/04/2024\n"

    [problem] = owner.refusal("import_clients", **upload(content))["problems"]

    assert (problem["line"], problem["path"], listed(owner)) == (3, "date_order", [])
    assert '"03/04/2024"' in problem["message"]
    imported(owner, content, date_order="month_first")
    assert "2024-03-04" in str(listed(owner, email="b@example.com"))


def test_bad_rows_are_rejected_with_reasons_and_the_rest_are_saved(owner):
    add(owner, email="taken@example.com", external_id="1")
    content = """name,email,phone,id
Good,good@example.com,,
Typo,typo.example.com,,
Nobody,,n/a,
Rounded,,4.42079E+11,
Clash,taken@example.com,,2
Split, Ltd,split@example.com,,,9
"""

    result = imported(owner, content)

    reasons = {row["line"]: row["reason"] for row in result["rejected"]}
    expected = ["email address", "no email", "rounded", "another external id", "more cells"]
    assert (result["created"], list(reasons)) == (1, [3, 4, 5, 6, 7])
    assert all(words in reason for words, reason in zip(expected, reasons.values(), strict=True))


def test_rows_update_by_email_phone_or_external_id_and_empty_cells_change_nothing(owner):
    add(owner, name="A", email="a@example.com", notes="Kept", opted_out=True)
    add(owner, name="B", phone="020 7946 0002")
    add(owner, name="C", external_id="3")
    content = """First name,Surname,email,phone,Customer ID,notes,Unsubscribed
New,A,A@example.com,,,,no
New,B,,02079460002,,,
New,C,,,3,,
"""

    result = imported(owner, content)

    assert (result["created"], result["updated"]) == (0, 3)
    assert names(owner, query="new") == ["New C", "New B", "New A"]
    assert (listed(owner)[2]["notes"], listed(owner)[2]["opted_out"]) == ("Kept", True)


def test_a_preview_saves_nothing_and_counts_as_the_import_does(owner):
    rows = "".join(f"{100000 + n % 600},Lead\n" for n in range(700))
    content, matched = f"Reach at,Phase\n{rows}", {"Reach at": "phone", "Phase": "stage"}
    assert "columns" in owner.refusal("import_clients", **upload(content))["message"]

    preview = imported(owner, content, columns=matched, preview=True)
    assert listed(owner) == owner.call("list_stages")["items"] == []
    result = imported(owner, content, columns=matched)

    assert preview["sample"][0] == {"phone": "100000", "stage": "Lead", "fields": {}}
    assert [(each["created"], each["updated"]) for each in (preview, result)] == [(600, 100)] * 2
    assert owner.call("list_stages")["items"][0]["client_count"] == 600


def test_an_import_starts_automation_only_when_asked(owner):
    imported(owner, "email,stage\na@example.com,Lead\n")
    imported(owner, "email,stage\na@example.com,Won\n", start_automation=True)

    [change] = owner.call("list_sales_changes")["items"]

    assert (change["event"], change["data"]["previous_stage"]) == ("stage_changed", "Lead")


def test_an_export_is_whole_keeps_text_as_text_and_imports_back_unchanged(sayso, owner):
    fields = {"n": -5, "list": [1], "email": "x", "on": "01/02/2024", "@f": "'=A1", "pad": " a "}
    add(owner, name="=1+1", phone="+44 20 7946 0001", notes='Two\r\n"lines"', fields=fields)
    add(owner, name="<b>x</b>", tags=["a", "b"], stage="-", last_activity_at="2024-01-02T03:04:05Z")
    imported(owner, "email\n" + "".join(f"c{n}@example.com\n" for n in range(1100)))
    key = owner.new_key("sales_read", "sales_write").key

    exported = sayso.run("clients", "export", SAYSO_API_KEY=key).stdout
    (sayso.home / "export.csv").write_text(exported.replace("Two\n", "Two\r\n"))
    again = sayso.run("clients", "import", "export.csv", SAYSO_API_KEY=key)

    rows = list(csv.DictReader(io.StringIO(exported)))
    assert [row["name"] for row in rows[:2]] == ["'=1+1", "<b>x</b>"]
    assert len(rows) == 1102
    assert "created: 0\nupdated: 1102\nunchanged: 1102\n" in again.stdout


def test_a_past_conversation_is_kept_and_starts_nothing(owner, model):
    messages = [
        {"role": "agent", "text": "Yes.", "at": "2024-01-01T10:05:00Z"},
        {"role": "customer", "text": "Open today?", "at": "2024-01-01T10:00:00Z"},
    ]

    made = owner.call(
        "import_conversation",
        agent_id="assistant",
        client={"email": "a@example.com"},
        messages=messages,
    )

    [entry] = owner.call("get_client_timeline", client_id=made["client_id"])["items"]
    assert (entry["id"], entry["at"]) == (made["conversation_id"], "2024-01-01T10:00:00Z")
    assert listed(owner, inactive_days=30)[0]["last_activity_at"] == "2024-01-01T10:05:00Z"
    assert owner.call("list_sales_changes")["items"] == model.requests() == []


def test_a_last_row_of_totals_is_not_a_client(owner):
    rows = [("Name", "Customer number"), ("Total", 1001), ("Bakery", 1002), ("Total", 2003)]
    cells = {n: dict(zip("AB", row, strict=True)) for n, row in enumerate(rows, 1)}

    result = imported(owner, workbook(cells), "c.xlsx")

    assert (result["created"], [row["line"] for row in result["rejected"]]) == (2, [4])
