"""The tools with which an agent loads its skills and runs their scripts."""

import secrets
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from agents.own_tools import OFFSET, WINDOW, offer, record_call, spec_of, window
from agents.providers.messages import Json
from agents.skills.bundles import SKILL, as_text, file_of, files_of, listing_of
from agents.skills.format import SKILL_MD, read_skill_md
from agents.toolbox import AgentTool, Equipping, Toolbox, ToolFailed
from sayso.archives import inner_path
from sayso.database import in_thread
from sayso.errors import Invalid, did_you_mean
from sayso.reviews.catalog import revision_by_id
from sayso.reviews.models import reference
from sayso.runs.execution import Execution
from sayso.runs.journal import DONE, Place, digest_of
from sayso.sandbox.programs import Program, ToolError, run_program
from sayso.schemas import check_value

_RUN = "run_skill_script"
_TEXT = {"type": "string"}
_FILES_NAMED = 200


def add_skill_tools(equipping: Equipping, toolbox: Toolbox) -> None:
    """It comes after the other sources, since a script may call whatever they have added."""
    execution = equipping.purse.execution
    if not equipping.config.skills:
        return
    pins = {s: UUID(execution.run.pins[reference(SKILL, s)]) for s in equipping.config.skills}
    skills, skill = _Skills(execution, pins, toolbox), {"type": "string", "enum": list(pins)}
    about = "Read a skill's instructions or, with `path`, another of its files."
    load = spec_of("load_skill", about, {"skill": skill}, {"path": _TEXT, "offset": OFFSET})
    offer(toolbox, execution, load, skills.load)
    if any(path.endswith(".py") for pin in pins.values() for path in listing_of(pin)):
        about = (
            "Run a skill's Python script, and get what it printed and its last value. "
            "It reads `input` as a variable, `args` as its command line, and `files` (text by "
            "path) as files beside it."
        )
        given: Json = {"input": {"type": "object"}, "args": {"type": "array", "items": _TEXT}}
        given["files"] = {"type": "object", "additionalProperties": _TEXT}
        run = spec_of(_RUN, about, {"skill": skill, "path": _TEXT}, given)
        acts = any(tool.has_effect for tool in toolbox.tools.values())
        offer(toolbox, execution, run, skills.run, has_effect=acts)
    listed = "\n".join(f"- {slug}: {revision_by_id(pin).description}" for slug, pin in pins.items())
    toolbox.notes.append(
        f"You have these skills. When one fits the task, call load_skill and follow it.\n{listed}"
    )


class _Skills:
    def __init__(self, execution: Execution, pins: Mapping[str, UUID], toolbox: Toolbox) -> None:
        self.execution, self.pins, self.toolbox = execution, pins, toolbox

    async def load(self, place: Place, skill: str, path: str = SKILL_MD, offset: int = 0) -> str:
        pin = self.pins[skill]
        if (text := as_text(await in_thread(file_of, pin, path))) is None:
            raise Invalid(f"{path} is not text, so only a script can read it.")
        if path == SKILL_MD:
            text, others = read_skill_md(text).instructions, list(listing_of(pin))[1:]
            if len(others) > _FILES_NAMED:
                others[_FILES_NAMED:] = [f"and {len(others) - _FILES_NAMED} more"]
            if others:
                text += f"\n\nThe skill's other files: {', '.join(others)}"
        return window(text, offset)

    async def run(self, place: Place, **arguments: Any) -> Any:
        execution, pin = self.execution, self.pins[arguments["skill"]]
        path: str = arguments["path"]
        await in_thread(file_of, pin, path)
        if not path.endswith(".py"):
            raise Invalid("The sandbox runs only Python. Read the file and do its work yourself.")
        # A replay runs the script again from its first line, so it must meet the same world.
        start, digest = place.within("$start"), digest_of(arguments)
        begun = execution.journal.find(start, digest)
        now, seed = begun.value if begun else (time.time(), secrets.randbits(48))
        if not begun:
            execution.journal.record(start, "task", DONE, [now, seed], digest=digest)
        files = await in_thread(files_of, pin)
        for name, text in arguments.get("files", {}).items():
            # Only approved code may run, and a Python file could be imported.
            if (name := inner_path(name)).endswith(".py") or _clashes(name, files):
                raise Invalid(f"{name} is Python, or a path that is taken. Give it another name.")
            files[name] = text.encode()
        program = Program(files, path, arguments.get("input", {}), arguments.get("args", []))
        tools = {name: tool for name, tool in self.toolbox.tools.items() if name != _RUN}
        calls = _ScriptCalls(execution, place, tools)
        said = await run_program(program, calls.make, now=now, seed=seed, longest=WINDOW)
        record_call(execution, place, _RUN, arguments, said, acted=calls.acted)
        return said


def _clashes(path: str, taken: Iterable[str]) -> bool:
    """A script looks in its own folder and then in the root, so neither may be shadowed."""
    return any(f"/{path}/" in f"/{each}/" or f"/{each}/" in f"/{path}/" for each in taken)


class _ScriptCalls:
    """Each has its own place, so it is journalled, rehearsed and counted like the model's own."""

    def __init__(self, execution: Execution, place: Place, tools: Mapping[str, AgentTool]) -> None:
        self.execution, self.place, self.tools = execution, place, tools
        self.count, self.acted = 0, False

    async def make(self, name: str, arguments: dict[str, Any]) -> Any:
        self.execution.check()
        tool, journal = self._named(name), self.execution.journal
        if problems := check_value(arguments, tool.spec.parameters):
            raise ToolError(f"The arguments do not fit {name}: {' '.join(map(str, problems))}")
        self.count += 1
        place = Place(f"{self.place.key}/{self.count}", f"{self.place.step}/{tool.spec.name}")
        digest = digest_of(name, arguments)
        try:
            return await tool.use(journal, place, arguments, digest, self._begin_acting)
        except ToolFailed as failed:
            raise ToolError(str(failed)) from None

    def _begin_acting(self) -> None:
        self.acted = True

    def _named(self, name: str) -> AgentTool:
        """As the model knows it, as CONNECTOR.TOOL, or by its own name if no other has that."""
        spelt = name.replace(".", "__", 1).replace(".", "_")
        fitting: Sequence[str] = (
            [spelt] if spelt in self.tools else [n for n in self.tools if n.endswith(f"__{spelt}")]
        )
        if len(fitting) != 1:
            hint = did_you_mean(spelt[:80], self.tools) or f"It has: {', '.join(self.tools)}."
            raise ToolError(f'The agent has no single tool named "{name[:80]}". {hint}')
        return self.tools[fitting[0]]
