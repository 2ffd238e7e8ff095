"""A file's text, as Markdown. `extraction` runs this in a process of its own."""

from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import PurePath

from sayso import archives, tables
from sayso.errors import Invalid, TooLarge

MAX_CHARACTERS = 40_000_000
Warn = Callable[[str], None]


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise TooLarge(f"The text is past the limit of {MAX_CHARACTERS:,} characters. Split it.")


def _plain(filename: str, content: bytes, warn: Warn) -> str:
    return tables.decode(content)


def _pdf(filename: str, content: bytes, warn: Warn) -> str:
    from pypdf import PdfReader

    reader = PdfReader(BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Invalid("The PDF has a password. Save a copy without one.")
    pages = {number: page.extract_text().strip() for number, page in enumerate(reader.pages, 1)}
    blank = [str(number) for number, text in pages.items() if not text]
    if len(blank) == len(pages):
        raise Invalid("The PDF has no text, so it is probably a scan. Run it through OCR first.")
    if blank:
        named = ", ".join(blank[:20]) + (", …" if len(blank) > 20 else "")
        warn(f"These pages have no text and were left out: {named}. A scan needs OCR first.")
    return "\n\n".join(f"# Page {number}\n\n{text}" for number, text in pages.items() if text)


def _docx(filename: str, content: bytes, warn: Warn) -> str:
    import mammoth

    with archives.opened(content, tables.MAX_UNPACKED_BYTES):
        no_images = mammoth.images.img_element(lambda image: {})
        return _markdown(mammoth.convert_to_html(BytesIO(content), convert_image=no_images).value)


def _html(filename: str, content: bytes, warn: Warn) -> str:
    return _markdown(content)


def _markdown(html: str | bytes) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    for unseen in page(["script", "style", "template", "noscript", "svg", "nav", "title"]):
        unseen.decompose()
    converter = MarkdownConverter(
        heading_style="ATX", strip=["img"], escape_underscores=False, escape_asterisks=False
    )
    try:
        return str(converter.convert_soup(page))
    except RecursionError:  # Each tag that is left open, as HTML allows, nests one level deeper.
        return page.get_text("\n", strip=True)


def _table(filename: str, content: bytes, warn: Warn) -> str:
    return "\n".join(
        line for table in tables.tables_in(filename, content) for line in _lines(table)
    )


def _lines(table: tables.Table) -> Iterator[str]:
    """Each row names its columns, so that it makes sense when it is found alone."""
    if table.sheet:
        yield f"\n# {table.sheet}\n"
    yield from table.titles
    names = [" ".join(name.split()) for name in table.header]
    yield f"Columns: {'; '.join(filter(None, names))}"
    for row in table.rows:
        cells = zip(names, (" ".join(cell.split()) for cell in row.cells), strict=True)
        yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)


READERS: dict[str, Callable[[str, bytes, Warn], str]] = {
    **dict.fromkeys((".txt", ".md", ".markdown", ".rst", ".json", ""), _plain),
    **dict.fromkeys((".html", ".htm"), _html),
    **dict.fromkeys((*tables.CSV_SUFFIXES, *tables.WORKBOOK_SUFFIXES), _table),
    ".pdf": _pdf,
    ".docx": _docx,
}


def text_and_warnings(filename: str, content: bytes) -> tuple[str, list[str]]:
    warnings: list[str] = []
    text = READERS[PurePath(filename).suffix](filename, content, warnings.append)
    check_length(len(text))
    # A PDF can hold half of a character, which no database takes.
    return text.encode(errors="replace").decode(), warnings
