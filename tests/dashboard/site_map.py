"""One of every page that a caller can open, found from the URL conf and by following links."""

import html
import re
from collections import Counter, deque
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.urls import Resolver404, URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize

NOT_PAGES = re.compile(r"/(admin|static|api|hooks|logout)/")
# Arguments that choose another page, where an id only chooses another row.
CHOOSING = ("kind", "kind_name", "show", "tab")
# These look different with each state of their row.
SEVERAL = {"run": 5, "review": 5, "routine": 3, "conversation": 2, "manual_page": 3}
SEVERAL |= {"new_channel": 4, "template": 2}


def routes(patterns=None, prefix=""):
    """Each route as a template, such as `/runs/%(run_id)s/`."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        regex = prefix + each.pattern.regex.pattern.removeprefix("^")
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, regex)
        else:
            yield "/" + normalize(regex)[0][0]


def pages_of(caller, unlinked=()):
    """Path to HTML. A route to which nothing links is tried with the ids of the page above it."""
    templates = list(routes())
    queue = deque([*(route for route in templates if "%" not in route), *unlinked])
    found, asked, counts = {}, set(), Counter()
    while queue:
        path = queue.popleft()
        address = urlsplit(path)
        if path in asked or NOT_PAGES.match(path):
            continue
        asked.add(path)
        try:
            match = resolve(address.path)
        except Resolver404:
            assert "%(" in path or not address.path.endswith("/"), f"{path} leads nowhere"
            continue
        query = dict(parse_qsl(address.query))
        chosen = [(match.kwargs | query).get(name) for name in CHOOSING]
        shape = (match.route, *sorted(query), *chosen)
        if counts[shape] >= (1 if query else SEVERAL.get(match.url_name, 1)):
            continue
        response = caller.http.get(path)
        assert response.status_code < 500, path
        if response.status_code != 200 or not response.text.lstrip().startswith("<!doctype"):
            continue
        counts[shape] += 1
        found[path] = response.text
        links = map(html.unescape, re.findall(r'<a\s[^>]*href="([/?][^"#]*)', response.text))
        queue += (urljoin(path, link) for link in links)
        if match.kwargs:
            below = (re.sub(r"%\((\w+)\)s", _filler(match.kwargs), each) for each in templates)
            queue += (each for each in below if each.startswith(address.path))
    return found


def _filler(arguments):
    return lambda name: str(arguments.get(name[1], name[0]))
