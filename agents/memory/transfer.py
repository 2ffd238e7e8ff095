"""An agent as a folder: `config.json`, and its documents and notes beside it."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from agents.config import AGENT, config_of
from agents.memory.folders import CONFIG
from agents.memory.models import AgentFile
from sayso.accounts.grants import Grant
from sayso.archives import unzip, zipped
from sayso.bounded import read_json
from sayso.errors import Invalid, Problem
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import Subject
from sayso.tables import decode


@dataclass(frozen=True)
class Packed:
    config: dict[str, Any]
    texts: dict[str, str]


def pack(agent: Subject, texts: Mapping[str, str]) -> bytes:
    config = {"agent_id": agent.slug, **config_of(agent.latest.id).model_dump(mode="json")}
    files = {CONFIG: json.dumps(config, indent=2, ensure_ascii=False) + "\n", **texts}
    return zipped({path: text.encode() for path, text in files.items()}, agent.slug)


def unpack(content: bytes) -> Packed:
    texts = {}
    for path, data in unzip(content, CONFIG).items():
        try:
            texts[path] = decode(data)
        except Invalid:
            raise Invalid(f"{path} is not text. Add it as a knowledge source instead.") from None
    config = read_json(texts.pop(CONFIG).encode(), CONFIG)
    if not isinstance(config, dict):
        raise Invalid(f"{CONFIG} must hold a JSON object.")
    return Packed(config, texts)


def _paths_of_new_agents(grant: Grant) -> dict[UUID, list[str]]:
    new = Subject.of(grant).filter(kind=AGENT, live=None, deleted_at=None)
    files = AgentFile.of(grant).filter(agent__in=new, client_id="").order_by("path")
    paths = defaultdict(list)
    for agent, path in files.values_list("agent", "path"):
        paths[agent].append(path)
    return paths


def brought_files(catalog: Catalog, agent: Subject) -> list[Problem]:
    """For the first review of an agent, whose files may have come with an import."""
    if agent.live_id or not (paths := catalog.once(_paths_of_new_agents).get(agent.id)):
        return []
    message = f"It starts with these files, which it can read: {', '.join(paths)}."
    return [Problem("folder", message, "Read them under Folder and memory, on the agent's page.")]
