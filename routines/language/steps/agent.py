"""`agent`: one agent is given one task."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound
from routines.language.fields import Field
from routines.language.inventory import Uses
from routines.language.keys import SCHEMA, TEXT, about, name_among
from routines.language.shapes import Shape, closed
from routines.language.steps.base import Scope, Step, written
from routines.language.templates import Template
from routines.language.wording import Words, pieces_of
from sayso.schemas import Schema

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser

MODEL_KEY = about("A model alias to use in place of the agent's.", name_among("aliases"))


@dataclass(frozen=True, kw_only=True)
class AgentStep(Step):
    kind = "agent"
    icon = "bot"
    kind_key = about("Gives an agent a task.", name_among("agents"))
    keys_beside = {
        "task": about("The agent's whole message, with its references filled in.", TEXT),
        "model": MODEL_KEY,
        "output": about("A JSON Schema for the reply. Without it, the output is text.", SCHEMA),
        "tools": about(
            "Which of the agent's tools it may use here. By default, all.",
            type="array",
            items=name_among("its tools"),
        ),
    }
    requires = {"required": ["task"]}

    agent: str
    task: Template
    model: str | None = None
    output: Schema | None = None
    # None leaves the agent all of its tools.
    tools: tuple[str, ...] | None = None

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        return cls(
            agent=step["agent"].required("Name an agent, such as assistant.").text() or "",
            task=step["task"].required("Say what the agent should do.").text_template(),
            model=step["model"].text() or None,
            output=step["output"].value(),
            tools=step["tools"].texts() if step["tools"].present else None,
        )

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        agent = checker.agent(self.agent, self.at("agent"))
        checker.alias(self.model, self.at("model"))
        checker.read(self.task, self.at("task"), scope)
        for tool in self.tools or ():
            if agent and tool not in agent.tools:
                hint = checker.findings.suggest(tool, agent.tools, "Give it to the agent first.")
                message = f'The agent "{self.agent}" has no tool "{tool}".'
                checker.findings.problem(self.at("tools"), message, hint)
        if self.output is None:
            return Shape({"type": "string"})
        return Shape(closed(checker.schema(self.output, self.at("output"))))

    def bound(self, analyser: "Analyser") -> Bound:
        return analyser.agent_call(self, self.agent, self.model, self.tools)

    def own_keys(self) -> dict[str, Any]:
        return written(
            agent=self.agent,
            model=self.model,
            tools=None if self.tools is None else list(self.tools),
            task=self.task.source,
            output=self.output,
        )

    def uses(self) -> Uses:
        return Uses(agents=frozenset([self.agent]))

    def in_words(self) -> Words:
        return Words(f"Asks the agent “{self.agent}”", pieces_of(self.task.source))

    def terms(self) -> Iterator[str]:
        if self.model:
            yield f"on the model “{self.model}”"
