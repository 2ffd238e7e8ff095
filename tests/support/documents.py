"""Small real files of the formats that Sayso reads."""

from base64 import b64encode
from xml.sax.saxutils import escape

from sayso.archives import zipped

_OFFICE = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_OFFICE}/officeDocument/2006/relationships"


def upload(filename, content):
    data = content.encode() if isinstance(content, str) else content
    return {"filename": filename, "content_base64": b64encode(data).decode()}


def archive(files):
    return zipped({p: c.encode() if isinstance(c, str) else c for p, c in files.items()})


def _relation(kind, target):
    return (
        f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{_RELATIONS}/{kind}" Target="{target}"/></Relationships>'
    )


def workbook(rows, sheet="Prices"):
    """`rows` maps a row's number to its cells, each by its column's letters."""

    def cell(address, value):
        if value == "#N/A":
            return f'<c r="{address}" t="e"><v>{value}</v></c>'
        if isinstance(value, str):
            return f'<c r="{address}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{address}"><v>{value}</v></c>'

    grid = "".join(
        f'<row r="{number}">{"".join(cell(f"{c}{number}", v) for c, v in cells.items())}</row>'
        for number, cells in rows.items()
    )
    spaces = f'xmlns="{_OFFICE}/spreadsheetml/2006/main" xmlns:r="{_RELATIONS}"'
    sheets = f'<sheets><sheet name="{sheet}" sheetId="1" r:id="r1"/></sheets>'
    return archive(
        {
            "_rels/.rels": _relation("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f"<workbook {spaces}>{sheets}</workbook>",
            "xl/_rels/workbook.xml.rels": _relation("worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": f"<worksheet {spaces}><sheetData>{grid}</sheetData>"
            "</worksheet>",
        }
    )


def docx(*paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in paragraphs)
    space = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main"'
    return archive(
        {
            "_rels/.rels": _relation("officeDocument", "word/document.xml"),
            "word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>",
        }
    )


def pdf(*pages):
    """A page with no text is what a scan looks like to a reader of text."""
    from io import BytesIO

    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, buffer = PdfWriter(), BytesIO()
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), StreamObject()
        stream.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.update(named(Resources=named(Font=named(F1=font))))
        page.replace_contents(stream)
    writer.write(buffer)
    return buffer.getvalue()
