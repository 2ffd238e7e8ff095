"""Turns text that anyone may have written into safe HTML: code, Markdown and diffs."""

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import TYPE_CHECKING, Literal

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import slugify

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Past this many characters, colour costs more time than it saves the reader.
LONGEST_COLOURED = 100_000
DIFF_CONTEXT = 3


def highlight(value: object, language: str = "text") -> SafeString:
    """Code as coloured spans, line for line. Anything but a string is shown as JSON."""
    import pygments
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    if not isinstance(value, str):
        value, language = json.dumps(value, indent=2, ensure_ascii=False, default=str), "json"
    if len(value) > LONGEST_COLOURED:
        return escape(value)
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return escape(value)
    html = pygments.highlight(value, lexer, HtmlFormatter(nowrap=True))
    return mark_safe(html if value.endswith("\n") else html.removesuffix("\n"))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"html": False, "highlight": lambda code, language, _: highlight(code, language)}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("image")
    parser.parse("a")  # It builds its rule lists on first use, which threads must not race to do.
    return parser


def markdown(text: str, *, anchors: bool = False) -> SafeString:
    """Markdown with no raw HTML and no images, since fetching one would tell its host.

    `anchors` gives headings ids. It is for Sayso's own text: an id can shadow one of the page's.
    """
    import nh3
    from markdown_it.token import Token

    parser = _parser()
    tokens = parser.parse(text)
    if any(token.level >= parser.options.maxNesting - 1 for token in tokens):
        # The parser drops what nests deeper, and all that follows it.
        tokens = [Token("code_block", "code", 0, content=text)]
    for index, token in enumerate(tokens):
        if anchors and token.type == "heading_open":
            token.attrSet("id", slugify(tokens[index + 1].content))
    html = nh3.clean(
        parser.renderer.render(tokens, parser.options, {}),
        attributes={"a": {"href"}, "ol": {"start"}, "span": {"class"}, "*": {"id"}},
        # These scroll sideways, which a keyboard can do only in what takes the focus.
        set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
        url_schemes={"http", "https", "mailto", "tel"},
    )
    return mark_safe(f'<div class="prose syntax">{html}</div>')


@dataclass(frozen=True)
class DiffLine:
    kind: Literal["same", "added", "removed", "skipped"]
    html: str
    old: int | None = None
    new: int | None = None


def diff(before: str | None, after: str | None, language: str = "yaml") -> list[DiffLine]:
    """A unified diff that says how many unchanged lines it leaves out. Empty if none changed."""
    old, new = _lines(before), _lines(after)
    old_html, new_html = (
        [mark_safe(line) for line in highlight("\n".join([*lines, ""]), language).split("\n")]
        for lines in (old, new)
    )
    rows: list[DiffLine] = []
    shown = 0
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(DIFF_CONTEXT):
        rows += _skipped(hunk[0][1] - shown)
        for tag, old_start, old_end, new_start, new_end in hunk:
            olds, news = range(old_start, old_end), range(new_start, new_end)
            if tag == "equal":
                pairs = zip(olds, news, strict=True)
                rows += [DiffLine("same", new_html[j], i + 1, j + 1) for i, j in pairs]
            else:
                rows += [DiffLine("removed", old_html[i], old=i + 1) for i in olds]
                rows += [DiffLine("added", new_html[j], new=j + 1) for j in news]
            shown = old_end
    return rows and rows + _skipped(len(old) - shown)


def _lines(text: str | None) -> list[str]:
    return re.split(r"\r\n?|\n", text.removesuffix("\n")) if text else []


def _skipped(count: int) -> list[DiffLine]:
    noun = "line" if count == 1 else "lines"
    return [DiffLine("skipped", f"{count:,} unchanged {noun}")] if count else []
