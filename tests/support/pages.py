"""A member's view of the dashboard over plain HTTP, for what needs no browser."""

import html
import re


def words(response):
    """The text of a page's main part, with white space folded."""
    assert response.status_code == 200, response.text
    main = response.text.partition("<main")[2].partition(">")[2]
    bare = re.sub(r"</?(span|strong|a|ins|del)\b[^>]*>", "", main)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", bare)).split())


def read(member, path):
    return words(member.http.get(path))


def send(member, path, form=None, **fields):
    """Post a form, and give the page that it leads to."""
    data, headers = (form or {}) | fields, {"Referer": member.url + "/"}
    return member.http.post(path, data=data, headers=headers, follow_redirects=True)


def run_id_of(response):
    return re.fullmatch(r"/runs/([\w-]+)/", response.url.path)[1]
