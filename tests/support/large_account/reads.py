"""Every read: the operations in the registry, the pages in the URL conf, and their filters.

An operation's filters come from its input's schema, and a page's from its own forms and links.
"""

import json
import re
from datetime import date, timedelta
from html.parser import HTMLParser
from itertools import combinations, product
from urllib.parse import parse_qsl, urlencode, urlsplit

from sayso.registry.operation import all_operations
from tests.access.seed import Seed
from tests.access.test_everything import paths
from tests.support.large_account.meter import operation_call, page_call, send, tool_call

_MONTHS_AGO = str(date.today() - timedelta(days=200))
_A_MONTH_AGO = str(date.today() - timedelta(days=30))
"""A period that starts with this month would be nearly empty on its first days."""
_NEAR_MATCHES = ["client77@example.org", "example.com grocer baker"]
_SEARCHES = ["grocer", "ou", "7", "example.com", *_NEAR_MATCHES, "no such thing"]
_TRIED = {
    **dict.fromkeys(["query", "q", "search"], _SEARCHES),
    "tag": ["group1", "nobody's"],
    "stage": ["Lead", ""],
    "inactive_days": [30, 900],
    "actor": ["shop", "nobody"],
    "action": ["client", "nothing"],
    "target": ["0000000000004d", "nothing"],
    "since": [_MONTHS_AGO, _A_MONTH_AGO],
    "added_since": [_MONTHS_AGO],
    "until": [_MONTHS_AGO],
    "email": ["client77@example.org"],
    "external_id": ["C77"],
    "source": ["web", "email"],
}
"""For filters that take free text: what many rows match, what few do and what none does."""
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|(?<=cursor=)[^&]+|(?<=-)[0-9a-f]{6}(?=-\d)")
_NOT_READS = re.compile(r"/(api/v1/.+-|hooks/|metrics|oauth/|admin/.*/add/)")
_WHOLE_EXPORTS = re.compile(r"export_(audit_events|configuration)|/(audit|clients)/export/")
"""Their answer is the whole of something, so it grows with the account."""


def all_reads(account, only="", *, filtered=True):
    """Calls, each by a label that is the same for any account. Some may be refused."""
    found = dict(_operations(account, only, filtered)) | dict(_pages(account, only, filtered))
    return {_UUID.sub("…", label): call for label, call in found.items()}


def _operations(account, only, filtered):
    for name, operation in all_operations().items():
        if not (operation.read_only and re.search(only, name)):
            continue
        schema = operation.input.model_json_schema()
        ids = _ids_for(name, account["ids"])
        aimed = Seed(None, None, ids, account["values"]).arguments(operation)
        required = {field: aimed[field] for field in schema.get("required", ())}
        plain = operation_call(account, name, required)
        if _WHOLE_EXPORTS.search(name):
            yield f"REST {name}", plain | {"is_whole_export": True}
            continue
        if send(plain).status_code != 200:
            required = aimed
        fields = schema.get("properties", {})
        choices = {f: _choices(f, fields[f], schema, ids) for f in fields.keys() - required.keys()}
        if "query" in required:
            choices["query"] = _SEARCHES
        for given in _combinations(choices if filtered else {}):
            label = f"REST {name} {json.dumps(given) if given else ''}".strip()
            yield label, (call := operation_call(account, name, required | given))
            has_pages = filtered and "cursor" in fields and len(given) < 2 and "export" not in name
            if has_pages and (cursor := send(call).json().get("next_cursor")):
                later = required | given | {"cursor": cursor}
                yield f"{label}, page 2", operation_call(account, name, later)
        if filtered and operation.scopes:
            yield f"MCP {name}", tool_call(account["key"], name, required)
            for given in _combinations({f: choices[f] for f in choices if f in ("by", "since")}):
                label = f"MCP {name} {json.dumps(given) if given else ''}".strip()
                call = tool_call(account["narrow_key"], name, required | given)
                yield f"{label}, for one agent", call


def _ids_for(where, ids):
    """Some ids mean different things in different places."""
    if re.search("^(get|follow)_chat|^/chats/", where):
        return ids | {"conversation_id": ids["chat_id"]}
    if re.search("claimed|routine_memory", where):
        return ids | {"routine_id": "original"}
    return ids | {"channel_id": "web"} if where == "get_channel" else ids


def _choices(name, field, root, ids):
    field = field.get("anyOf", [field])[0] | {"default": field.get("default")}
    if "$ref" in field:
        field = root["$defs"][field["$ref"].rpartition("/")[2]]
    if field.get("type") == "boolean":
        return [not field["default"]]
    return field.get("enum") or ([ids[name]] if name in ids else _TRIED.get(name, []))


def _combinations(choices):
    """No filter, each value of each, and each two filters with the first and last of theirs."""
    names = sorted(name for name, values in choices.items() if values)
    yield {}
    yield from ({name: value} for name in names for value in choices[name])
    for pair in combinations(names, 2):
        ends = [dict.fromkeys([choices[name][0], choices[name][-1]]) for name in pair]
        yield from (dict(zip(pair, values, strict=True)) for values in product(*ends))


def _pages(account, only, filtered):
    ids = account["ids"]
    more = ["/automation/memory/original/each/", "/channels/web/", "/rules/nudge/"]
    more += [f"/chats/{ids['chat_id']}/", f"/agents/{ids['agent_id']}/guidance/list/qa/"]
    for path in [*(path for path, _ in paths(Seed(None, None, ids))), *more]:
        call = page_call(account, path)
        if not re.search(only, path):
            continue
        if _WHOLE_EXPORTS.search(path):
            yield f"page {path}", call | {"is_whole_export": True}
        elif not _NOT_READS.match(path) and (answer := send(call)).status_code != 405:
            yield f"page {path}", call
            if filtered and answer.status_code == 200 and "html" in answer["Content-Type"]:
                for address in _Filters(path, answer.getvalue().decode()).addresses():
                    yield f"page {address}", page_call(account, address)
    visitor = {"Authorization": f"Bearer {'v' * 48}"}
    for end in ("", "look", "messages") if re.search(only, "widget") else ():
        yield f"widget /{end}", {"path": account["widget"] + end, "headers": visitor}


class _Filters(HTMLParser):
    """What a page offers for reading it another way."""

    def __init__(self, path, html):
        super().__init__()
        self._path, self._links, self._forms = path, {}, []
        self._form = self._options = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        link = urlsplit(given.get("hx-get") or given.get("href") or "")
        if link.query and link.path in ("", self._path):
            names = tuple(name for name, _ in parse_qsl(link.query))
            self._links.setdefault(names, []).append(f"{self._path}?{link.query}")
        if tag == "form":
            is_filter = (given.get("method") or "get").lower() == "get"
            self._form = {} if is_filter and given.get("action") in (None, self._path) else None
            self._forms.append(self._form)
        elif self._form is not None and tag in ("input", "select") and "name" in given:
            self._options = self._form[given["name"]] = list(_TRIED.get(given["name"], []))
        elif self._form and tag == "option" and given.get("value") and len(self._options) < 3:
            self._options.append(given["value"])

    def addresses(self):
        for links in self._links.values():
            yield from links[:4]
        for form in filter(None, self._forms):
            for given in filter(None, _combinations(form)):
                yield f"{self._path}?{urlencode(given)}"
