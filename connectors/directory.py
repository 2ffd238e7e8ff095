"""An account's tools and events by name, for validation, readiness and reviews."""

from collections.abc import Iterable
from typing import Any

from connectors.events import Event
from connectors.models import Connector
from connectors.tools import Tool
from sayso.accounts.grants import Grant
from sayso.errors import Problem
from sayso.runs.journal import digest_of


class Directory:
    """It also knows what was probed and is not confirmed, so that drafts can be written."""

    def __init__(self, grant: Grant) -> None:
        self._rows = Connector.of(grant).order_by("slug")
        self._read: dict[str, Connector | None] = {}

    def connector(self, connector_id: str) -> Connector | None:
        if connector_id not in self._read:
            self._read[connector_id] = self._rows.filter(slug=connector_id).first()
        return self._read[connector_id]

    def load(self, full_names: Iterable[str]) -> None:
        """Read at once the connectors of these tools, which would be read one by one."""
        unread = {name.partition(".")[0] for name in full_names} - self._read.keys()
        if len(unread) > 1:
            found = {row.slug: row for row in self._rows.filter(slug__in=unread)}
            self._read.update(dict.fromkeys(unread) | found)

    def tool(self, full_name: str) -> Tool | None:
        connector_id, _, name = full_name.partition(".")
        connector = self.connector(connector_id)
        return connector.tools.get(name) if connector else None

    def names(self) -> list[str]:
        return [tool.full_name for row in self._rows for tool in row.tools.values()]

    def event(self, connector_id: str, name: str) -> Event | None:
        connector = self.connector(connector_id)
        return connector.events.get(name) if connector else None

    def trigger_sources(self) -> dict[str, list[Event]]:
        """The events of each connector that has any."""
        return {row.slug: list(row.events.values()) for row in self._rows if row.events}

    def blockers(self, full_names: Iterable[str]) -> list[Problem]:
        """Why any of these tools could not be called now."""
        found = (self._blocker(name) for name in sorted(full_names))
        return list(dict.fromkeys(filter(None, found)))

    def event_blockers(self, connector_id: str, name: str) -> list[Problem]:
        """Why this event could not be received now."""
        if (connector := self.connector(connector_id)) is None:
            return [no_such_connector(connector_id)]
        if problem := connector.blocker():
            return [problem]
        if name not in connector.live_offer["events"]:
            return [Problem("event", f'The {connector} has no confirmed event "{name}".')]
        return []

    def basis(self, full_names: Iterable[str]) -> dict[str, Any]:
        """What a review of something that uses these tools must find unchanged."""
        basis: dict[str, Any] = {}
        self.load(names := sorted(full_names))
        for name in names:
            if tool := self.tool(name):
                basis |= self.connector_basis(tool.connector) | {f"tool:{name}": digest_of(tool)}
        return basis

    def connector_basis(self, connector_id: str) -> dict[str, Any]:
        """Confirming a new connector just as a review showed it does not move it."""
        if (row := self.connector(connector_id)) is None:
            return {}
        settings = row.settings, row.live_settings or row.settings
        return {f"connector:{connector_id}": digest_of(row.id, row.disconnections, settings)}

    def _blocker(self, full_name: str) -> Problem | None:
        connector_id, _, name = full_name.partition(".")
        connector = self.connector(connector_id)
        return connector.tool_blocker(name) if connector else no_such_connector(connector_id)


def no_such_connector(connector_id: str) -> Problem:
    message = f'There is no connector "{connector_id}".'
    return Problem(f"connectors.{connector_id}", message, "Add it with create_connector.")
