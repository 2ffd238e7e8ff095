"""The manual: the Markdown pages of docs/, for the dashboard and for MCP clients alike."""

import math
import re
from dataclasses import dataclass
from functools import cache
from textwrap import shorten

from django.conf import settings
from django.utils.text import slugify

from sayso.errors import NotFound, did_you_mean

EXCERPT_LENGTH = 280
MOST_TERMS = 20
# A heading, or a fenced block, whose comments would otherwise pass for headings.
_HEADING = re.compile(r"^```.*?^```|^#{1,3} +(?P<heading>[^\n]+)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class ManualPage:
    name: str
    """The file's name without .md."""
    title: str
    text: str

    @property
    def markdown_url(self) -> str:
        return f"{settings.PUBLIC_URL}/docs/{self.name}.md"

    @property
    def summary(self) -> str:
        """The first sentence under the title."""
        paragraph = self.text.partition("\n")[2].strip().partition("\n\n")[0]
        return re.split(r"(?<=\.) ", _plain(paragraph))[0][:EXCERPT_LENGTH]

    def section(self, heading: str) -> str:
        sections = dict(self.sections())
        for name, text in sections.items():
            if slugify(name) == slugify(heading):
                return f"## {name}{text}"
        raise NotFound(f"That page has no such section. It has: {', '.join(sections)}.")

    def sections(self) -> list[tuple[str, str]]:
        """Each heading, with the text up to the next."""
        headings = [match for match in _HEADING.finditer(self.text) if match["heading"]]
        ends = [*(match.start() for match in headings[1:]), len(self.text)]
        return [
            (_plain(match["heading"]), self.text[match.end() : end])
            for match, end in zip(headings, ends, strict=False)
        ]


@dataclass(frozen=True)
class Hit:
    page: ManualPage
    heading: str
    excerpt: str

    @property
    def anchor(self) -> str:
        return slugify(self.heading)


@cache
def list_pages() -> list[ManualPage]:
    pages = []
    for path in (settings.RESOURCES / "docs").glob("*.md"):
        text = path.read_text(encoding="utf-8")
        pages.append(ManualPage(path.stem, _plain(text.partition("\n")[0].lstrip("# ")), text))
    return sorted(pages, key=lambda page: page.title.lower())


def read_page(name: str) -> ManualPage:
    pages = {page.name: page for page in list_pages()}
    if page := pages.get(name.removesuffix(".md")):
        return page
    hint = did_you_mean(name[:80], pages) or f"The pages are: {', '.join(pages)}."
    raise NotFound(f'The manual has no page "{name[:80]}". {hint}')


@cache
def _sections() -> list[tuple[ManualPage, str, str]]:
    return [(page, *section) for page in list_pages() for section in page.sections()]


def search(query: str, limit: int = 10, *, every_word: bool = False) -> list[Hit]:
    """The best sections first. A rare word counts for more, and so does one in a heading."""
    words = re.findall(r"\w+", query.lower())[:MOST_TERMS]
    # Terms match the starts of words, so dropping a final s covers both singular and plural.
    terms = {word.removesuffix("s") if len(word) > 3 else word for word in words}
    sections = _sections()
    if every_word:
        sections = [s for s in sections if all(term in f"{s[1]} {s[2]}".lower() for term in terms)]
    scores = [0.0] * len(sections)
    patterns = [re.compile(rf"(?<![^\W_]){re.escape(term)}", re.IGNORECASE) for term in terms]
    for pattern in patterns:
        counts = [
            len(pattern.findall(body)) + 5 * len(pattern.findall(heading))
            for _, heading, body in sections
        ]
        rarity = math.log(1 + len(sections) / (1 + sum(map(bool, counts))))
        for index, count in enumerate(counts):
            scores[index] += rarity * count / (count + 1.5)
    # The reference names everything once, and would crowd out the pages that explain it.
    scores = [
        n / 2 if s[0].name == "reference" else n for n, s in zip(scores, sections, strict=True)
    ]
    ranked = sorted(zip(scores, sections, strict=True), key=lambda pair: -pair[0])
    return [
        Hit(page, heading, _excerpt(_plain(body), patterns))
        for score, (page, heading, body) in ranked[:limit]
        if score
    ]


def _excerpt(text: str, patterns: list[re.Pattern[str]]) -> str:
    first = min((match.start() for p in patterns if (match := p.search(text))), default=0)
    start = text.rfind(" ", 0, max(first - EXCERPT_LENGTH // 4, 0)) + 1
    return ("…" if start else "") + shorten(text[start:], EXCERPT_LENGTH, placeholder="…")


def _plain(markdown: str) -> str:
    without_links = re.sub(r"\[([^\]]+)\]\([^)]+\)", r"\1", markdown)
    return " ".join(re.sub(r"```\w*|`|\*\*|\||-{3,}", "", without_links).split())
