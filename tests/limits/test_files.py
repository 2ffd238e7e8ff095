"""Tables, archives, documents and YAML that are too large, or that expand."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.support.callers import routine_yaml
from tests.support.documents import archive, upload, workbook

MB = 2**20
SHEET = "xl/worksheets/sheet1.xml"
SKILL = {"SKILL.md": "---\nname: big\ndescription: A large skill.\n---\nRead the files."}
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
long = pytest.mark.long


def expanding(name, megabytes):
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as made, made.open(name, "w") as file:
        for _ in range(megabytes):
            file.write(bytes(MB))
    return buffer.getvalue()


def workbook_of(rows, shared=""):
    """With these rows, as XML, under the heading Email."""
    with ZipFile(BytesIO(workbook({1: {"A": "Email"}}))) as plain:
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
    parts[SHEET] = parts[SHEET].replace("</sheetData>", f"{rows}</sheetData>")
    return archive(parts | {"xl/sharedStrings.xml": f"<sst><si><t>{shared}</t></si></sst>"})


def one_text_in_each_of(rows):
    return workbook_of('<row><c t="s"><v>0</v></c></row>' * rows, shared="x" * 30_000)


def ragged():
    return workbook_of(
        f"<row>{'<c><v>1</v></c>' * 10_000}</row>" + "<row><c><v>1</v></c></row>" * 999
    )


@pytest.mark.parametrize(
    ("filename", "content", "named"),
    [
        ("a.csv", lambda: "Email\n" + "a\n" * 500_001, "500,000 rows"),
        pytest.param("a.csv", lambda: "Email\n" + "a\n" * 11 * MB, "500,000 rows", marks=long),
        ("a.csv", lambda: "Email\n" + "ab," * 7 * MB, "1,000,000 characters"),
        ("a.csv", lambda: "Email" + ",a" * 9999 + "\na" * 1000, "10,000,000 cells"),
        ("a.xlsx", lambda: workbook({1: {"A": "x"}, 1048576: {"XFD": "y"}}), "10,000,000 cells"),
        pytest.param("a.xlsx", ragged, "10,000,000 cells", marks=long),
        ("a.xlsx", lambda: expanding(SHEET, 257), "256 MB"),
        ("a.xlsx", lambda: one_text_in_each_of(3400), "100,000,000 characters"),
        pytest.param("a.xlsx", lambda: one_text_in_each_of(400_000), "2 GB", marks=long),
    ],
)
def test_a_list_of_clients_past_a_limit_is_refused(owner, memory, filename, content, named):
    with memory(350):
        refusal = owner.refusal("import_clients", **upload(filename, content()))

    assert named in refusal["message"]
    assert owner.call("list_clients")["items"] == []


def test_an_empty_cell_that_is_only_formatted_does_not_count(owner):
    rows = '<row><c t="s"><v>0</v></c></row><row r="1048576"><c r="XFD1048576" s="1"/></row>'
    file = upload("a.xlsx", workbook_of(rows, shared="client@example.com"))

    assert owner.call("import_clients", **file)["created"] == 1


@pytest.mark.parametrize(
    ("operation", "content", "named"),
    [
        ("import_skill", lambda: archive(SKILL | {"a": bytes(20 * MB)}), "20 MB"),
        ("import_skill", lambda: archive(SKILL | {f"{n}": "" for n in range(1000)}), "1,000 files"),
        ("import_agent", lambda: expanding("config.json", 300), "20 MB"),
        (
            "import_agent",
            lambda: archive({"config.json": "[" + "{}," * 6 * MB}),
            "3,000,000 values",
        ),
        ("import_configuration", lambda: expanding("sayso.yaml", 21), "20 MB"),
        (
            "import_configuration",
            lambda: archive({f"{n}": "" for n in range(10_001)}),
            "10,000 files",
        ),
        ("import_configuration", lambda: archive({"sayso.yaml": ALIASES}), "1,000,000 bytes"),
    ],
)
def test_an_archive_past_a_limit_is_refused(owner, memory, operation, content, named):
    with memory(200):
        refusal = owner.refusal(operation, **upload("a.zip", content()))

    assert named in str(refusal)


@long
def test_a_skill_just_under_both_its_limits_is_kept(owner, memory):
    files = {f"references/{n}.md": f"Rule {n:04}.\n" * 1900 for n in range(999)}
    with memory(200):
        owner.call("import_skill", **upload("a.zip", archive(SKILL | files)))

    kept = owner.call("get_skill_file", skill_id="big", path="references/998.md")
    assert kept["text"] == files["references/998.md"]


def test_base64_in_countless_pieces_takes_no_more_memory(owner, memory):
    with memory(200):
        refusal = owner.refusal("import_skill", content_base64="AA " * 10 * MB)

    assert "damaged" in refusal["message"]


@long
@pytest.mark.parametrize(
    ("fields", "named"),
    [
        (lambda: upload("a.docx", expanding("word/document.xml", 257)), "256 MB"),
        (lambda: upload("a.xlsx", one_text_in_each_of(1400)), "40,000,000 characters"),
        (lambda: {"text": "# a\nb\n" * 500_001}, "500,000 sections"),
    ],
)
def test_a_knowledge_source_past_a_limit_is_refused(owner, memory, fields, named):
    with memory(150):
        refusal = owner.refusal("create_knowledge_source", source_id="big", **fields())

    assert (refusal["code"], named in refusal["message"]) == ("too_large", True)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (lambda: "#" * 1_000_001, "1 MB"),
        (lambda: "#" * 30 * MB, "1 MB"),
        (lambda: "steps: " + "[" * 101 + "]" * 101, "100 levels"),
        (lambda: "[" * 999_999, "100 levels"),
        (lambda: ALIASES, "1,000,000 bytes"),
        (lambda: routine_yaml([{"value": n} for n in range(2001)]), "2,000"),
    ],
)
def test_a_routine_past_a_limit_is_refused(key, memory, text, named):
    with memory(200):
        assert named in str(key.refusal("create_routine", yaml=text()))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (lambda: "[" * 100_000, "100 levels"),
        (lambda: "a" * 1_000_001, "1,000,000 characters"),
        (lambda: ALIASES, "aliases"),
    ],
)
def test_yaml_in_a_forms_field_has_limits_too(owner, memory, text, named):
    with memory(100):
        page = owner.http.post("/connectors/new/?kind=http", data={"headers": text()})

    assert named in page.text


@long
@pytest.mark.parametrize("filename", ["a.csv", "a.xlsx"])
def test_the_longest_list_of_clients_is_read(owner, memory, filename):
    rows = [(f"Client {n}", f"c{n}@example.com") for n in range(500_000)]
    rows.insert(0, ("Name", "Email"))
    if filename == "a.csv":
        content = "\n".join(map(",".join, rows))
    else:
        content = workbook({n: dict(zip("AB", row, strict=True)) for n, row in enumerate(rows, 1)})

    with memory(1200):
        assert (
            owner.call("import_clients", **upload(filename, content), preview=True)["created"]
            == 500_000
        )


@long
def test_the_largest_text_becomes_a_knowledge_source(owner, memory):
    text = "".join(
        f"Refunds of kind k{n} take {n % 17} days to arrive.\n\n" for n in range(500_000)
    )
    with memory(400):
        owner.call("create_knowledge_source", source_id="big", **upload("a.txt", text))

    assert "k499999" in str(owner.call("search_knowledge", query="k499999", source_ids=["big"]))


@long
def test_a_run_takes_an_input_that_fills_a_request(owner, memory):
    people = [{"name": f"Client {n}", "email": f"c{n}@example.com", "n": n} for n in range(480_000)]
    routine = owner.publish([{"value": "{input[479999].name}"}])
    with memory(600):
        assert owner.run(routine, people)["output"] == "Client 479999"
