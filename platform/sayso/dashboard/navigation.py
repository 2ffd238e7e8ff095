"""Where each page is found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse

from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.inbox.services.entries import entries

MEMBERS = tuple(Role)
BUILDERS = (Role.OWNER, Role.BUILDER)
OPERATORS = (Role.OWNER, Role.OPERATOR)
OWNERS = (Role.OWNER,)
ANYONE = None


@dataclass(frozen=True)
class Entry:
    label: str
    icon: str
    url_name: str
    roles: tuple[Role, ...] | None
    keywords: str = ""
    """Other words by which search finds it."""
    tabs: tuple["Entry", ...] = ()
    """Pages that share its place in the sidebar."""
    count: Callable[[Grant], int] | None = None

    @cached_property
    def url(self) -> str:
        return reverse(self.url_name)

    def is_for(self, grant: Grant | None) -> bool:
        return self.roles is None or (grant is not None and grant.role in self.roles)

    def holds(self, path: str) -> bool:
        return path == self.url or (len(self.url) > 1 and path.startswith(self.url))


def _open_in_inbox(grant: Grant) -> int:
    return entries(grant).filter(resolved_at=None).count()


_INBOX = Entry("Inbox", "inbox", "inbox", MEMBERS, "questions to do", count=_open_in_inbox)
_SETTINGS = Entry("Settings", "settings", "settings", MEMBERS)
_WITH_ROUTINES = (Entry("Templates", "layout-template", "templates", BUILDERS, "examples"),)
_WITH_AGENTS = (
    Entry("Skills", "sparkles", "skills", BUILDERS),
    Entry("Design sessions", "file-diff", "designs", BUILDERS, "proposals"),
    Entry("Library", "library", "agent_library", BUILDERS, "ready-made agents hire"),
)
_WITH_CLIENTS = (
    Entry("Pipeline", "kanban", "pipeline", OPERATORS, "stages leads"),
    Entry("Orders", "receipt", "orders", OPERATORS),
)
SIDEBAR = {
    "": [
        Entry("Home", "house", "home", MEMBERS),
        _INBOX,
        Entry("Reviews", "clipboard-check", "reviews", BUILDERS, "approve approvals"),
    ],
    "Work": [
        Entry("Routines", "workflow", "routines", BUILDERS, "workflows", _WITH_ROUTINES),
        Entry("Automation", "calendar-clock", "automation", BUILDERS, "schedules triggers"),
        Entry("Runs", "activity", "runs", MEMBERS, "history"),
        Entry("Agents", "bot", "agents", BUILDERS, "", _WITH_AGENTS),
        Entry("Knowledge", "file-text", "sources", BUILDERS, "documents sources"),
        Entry("Connectors", "plug", "connectors", BUILDERS, "integrations tools"),
        Entry("Chats", "message-square", "chats", BUILDERS, "builder"),
    ],
    "Sales": [
        Entry("Conversations", "messages-square", "conversations", OPERATORS, "customers"),
        Entry("Outbox", "send", "outbox", OPERATORS, "messages drafts outreach"),
        Entry("Clients", "users", "clients", OPERATORS, "customers contacts", _WITH_CLIENTS),
    ],
    "Account": [
        Entry("Spend", "wallet", "spend", OWNERS, "costs budget limits stop everything"),
        _SETTINGS,
        Entry("Manual", "book-open", "manual", ANYONE, "help docs"),
    ],
}
SETTINGS = {
    "Account": [
        Entry("General", "settings", "settings", MEMBERS, "password time zone two-step"),
        Entry("Team", "users", "team", OWNERS, "members invite roles"),
        Entry("Models", "cpu", "providers", OWNERS, "providers prices openai anthropic"),
        Entry("Notifications", "bell", "notification-channels", OWNERS, "alerts"),
    ],
    "Customers": [
        Entry("Channels", "monitor", "channels", BUILDERS, "web chat widget telegram email"),
        Entry("Follow-ups", "clock", "rules", BUILDERS, "rules reminders"),
    ],
    "Access": [
        Entry("Connect Claude or Codex", "terminal", "connect", MEMBERS, "mcp coding agent"),
        Entry("Keys", "key-round", "keys", OWNERS, "api tokens"),
        Entry("Connections", "link", "connections", MEMBERS, "oauth apps"),
    ],
    "Records": [
        Entry("Audit", "scroll-text", "audit", OWNERS, "log trail"),
        Entry("Data", "database", "data", OWNERS, "retention delete"),
    ],
}
NAVIGATION = [
    page
    for section in (*SIDEBAR.values(), *SETTINGS.values())
    for entry in section
    for page in (entry, *entry.tabs)
]


@dataclass(frozen=True)
class Link:
    entry: Entry
    current: bool
    count: int = 0


@dataclass(frozen=True)
class Menus:
    """What one page shows. `settings` and `tabs` are empty on a page that is not among them."""

    sidebar: list[tuple[str, list[Link]]]
    settings: list[tuple[str, list[Link]]]
    tabs: list[Link]
    here: Entry | None
    waiting: int


def menus_for(grant: Grant | None, path: str) -> Menus:
    pages = [entry for entry in NAVIGATION if entry.is_for(grant) and entry is not _SETTINGS]
    here = max((e for e in pages if e.holds(path)), key=lambda e: len(e.url), default=None)
    in_settings = any(here in section for section in SETTINGS.values())

    def links(section: Iterable[Entry]) -> list[Link]:
        return [
            Link(
                entry,
                in_settings if entry is _SETTINGS else here in (entry, *entry.tabs),
                entry.count(grant) if entry.count and grant else 0,
            )
            for entry in section
            if entry.is_for(grant)
        ]

    def menu(sections: dict[str, list[Entry]]) -> list[tuple[str, list[Link]]]:
        return [(name, shown) for name, section in sections.items() if (shown := links(section))]

    sidebar = menu(SIDEBAR)
    shown = [link for _, section in sidebar for link in section]
    family = [e for link in shown if link.current for e in (link.entry, *link.entry.tabs)]
    tabs = [Link(entry, entry is here) for entry in family if entry.is_for(grant)]
    has_tabs = len(tabs) > 1 and here is not None and here.url == path
    waiting = sum(link.count for link in shown if link.entry is _INBOX)
    settings = menu(SETTINGS) if in_settings else []
    return Menus(sidebar, settings, tabs if has_tabs else [], here, waiting)
