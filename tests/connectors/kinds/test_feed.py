import pytest

from tests.connectors.kinds.linked import Linked
from tests.support.web_site import Answer

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><id>a</id>
<title type="html">Fish &amp;amp; chips</title><link href="/a"/><category term="food"/>
<updated>2027-01-01T12:00:00+02:00</updated><content type="html">&lt;b&gt;Hot&lt;/b&gt;</content>
</entry></feed>"""
PAGE = """<html><head><meta charset="windows-1251"><title>Ціни</title><script>track()</script>
<h1>Хліб</h1><p id="price">Now <a href="/buy">20</a></p>"""


def rss(*names):
    items = "".join(f"<item><title>{n}</title><guid>{n}</guid></item>" for n in names)
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


def feed(site, **settings):
    return Linked("feed", {"url": f"{site.url}/it"} | settings)


async def test_a_feed_is_read_as_text(site):
    site.answers["/it"] = ATOM

    assert (await feed(site).call("read_feed"))["items"] == [
        {
            "id": "a",
            "title": "Fish & chips",
            "url": f"{site.url}/a",
            "author": None,
            "published_at": "2027-01-01T10:00:00+00:00",
            "text": "**Hot**",
            "tags": ["food"],
        }
    ]


async def test_a_page_is_read_as_markdown_in_its_own_encoding(site):
    site.answers["/it"] = PAGE.encode("cp1251")

    page = await feed(site).call("read_page")

    assert (page["title"], page["text"]) == ("Ціни", f"# Хліб\n\nNow [20]({site.url}/buy)")
    assert (await feed(site).call("read_page", selector="h1"))["text"] == "# Хліб"


async def test_a_long_page_says_where_it_goes_on(site):
    site.answers["/it"] = "<b>" * 2000 + "x" * 100_000 + "end"

    first = await feed(site).call("read_page")
    rest = await feed(site).call("read_page", offset=first["next_offset"])

    assert (rest["text"], rest["next_offset"]) == ("end", None)


@pytest.mark.parametrize(
    ("answer", "tool", "arguments", "code"),
    [
        (PAGE, "read_feed", {}, "not_a_feed"),
        (Answer(b"%PDF", headers={"Content-Type": "application/pdf"}), "read_page", {}, "not_text"),
        (PAGE, "read_page", {"selector": "p["}, "bad_arguments"),
        (PAGE, "read_page", {"selector": ".gone"}, "not_found"),
    ],
    ids=range(4),
)
async def test_what_cannot_be_read_is_explained(site, answer, tool, arguments, code):
    site.answers["/it"] = answer

    assert (await feed(site).fault(tool, **arguments)).code == code


async def test_only_confirmed_addresses_are_read(site, other_site):
    site.answers["/docs/a"] = "Yes"
    site.answers["/docs/out"] = Answer(status=302, headers={"Location": other_site.url})
    connector = Linked("feed", {"allow": [f"{site.url}/docs"]})

    assert (await connector.call("read_page", url=f"{site.url}/docs/a"))["text"] == "Yes"
    for path in ("/docs-2", "/docs/../admin", "/docs/%2e%2e/admin", "/docs/out"):
        await connector.fault("read_page", url=site.url + path)
    await connector.fault("read_page", url=f"{other_site.url}/docs/a")
    assert [request.path for request in site.requests] == ["/docs/a", "/docs/out"]
    assert other_site.requests == []


async def test_any_address_still_means_no_private_one(private_site):
    fault = await Linked("feed", {"allow": ["*"]}).fault("read_page", url=private_site.url)

    assert (fault.code, private_site.requests) == ("blocked_address", [])


async def test_each_new_entry_is_reported_once_oldest_first(site):
    state, reported = None, []
    for entries in ("a", "cba", "a", "dcb"):
        site.answers["/it"] = rss(*entries)
        new, state = await feed(site).poll("new_entry", state)
        reported.append([occurrence.payload["title"] for occurrence in new])

    assert reported == [[], ["b", "c"], [], ["d"]]


async def test_a_page_that_changes_back_and_forth_is_reported_each_time(site):
    state, changes = None, []
    for visit, price in enumerate([1, 1, 2, 1, 2]):
        site.answers["/it"] = f"<p>Visit {visit}</p><main>Price {price}</main>"
        again, _ = await feed(site).poll("page_changed", state, selector="main")
        new, state = await feed(site).poll("page_changed", state, selector="main")
        assert new == again
        changes += new

    assert len({change.id for change in changes}) == len(changes) == 3
    assert changes[0].payload["diff"].endswith("-Price 1\n+Price 2")


async def test_a_poll_downloads_a_feed_only_if_it_has_changed(site):
    titles = ["old"]

    def serve(request):
        if request.headers["If-None-Match"] == (mark := f'"{len(titles)}"'):
            return Answer(status=304)
        items = "".join(f"<item><title>{title}</title></item>" for title in titles)
        return Answer(f'<rss version="2.0"><channel>{items}</channel></rss>', 200, {"ETag": mark})

    site.otherwise, news = serve, Linked("feed", {"url": site.url})
    first = await news.poll("new_entry")
    same = await news.poll("new_entry", first.state)
    titles.append("new")
    changed = await news.poll("new_entry", same.state)

    assert [request.headers["If-None-Match"] for request in site.requests] == [None, '"1"', '"1"']
    assert same == first
    assert [each.payload["title"] for each in changed.occurrences] == ["new"]
