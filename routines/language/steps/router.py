"""`router`: one of several routes, chosen by an expression, an agent or a person."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound, in_sequence, largest
from routines.language.expressions import Expression
from routines.language.fields import FLAGS, Field
from routines.language.inventory import Uses
from routines.language.keys import FLAG, SCALAR, STEPS, TEXT, about, mapping, name_among
from routines.language.shapes import Shape, either
from routines.language.steps.agent import MODEL_KEY
from routines.language.steps.base import Branch, Scope, Step, written, written_steps
from routines.language.templates import Template, as_text
from routines.language.wording import Piece, Words, pieces_of, selector_in_words
from sayso.errors import Failure

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser

_ROUTE_KEYS = {
    "steps": about("What this route does.", STEPS),
    "description": about("When to take it. An agent or a person who chooses is shown this.", TEXT),
}
_ROUTE = mapping(_ROUTE_KEYS, ["steps"]) | STEPS | {"type": ["object", "array"]}
_TRUE = {"enum": [each for each in FLAG["enum"] if FLAGS[str(each).lower()]]}


@dataclass(frozen=True)
class Route:
    steps: tuple[Step, ...]
    description: str = ""

    @classmethod
    def parse(cls, route: Field, parser: "Parser") -> Self:
        if isinstance(route.content, list):
            return cls(parser.steps(route))
        route.mapping(_ROUTE_KEYS)
        return cls(parser.steps(route["steps"]), route["description"].text() or "")

    def canonical(self) -> dict[str, Any]:
        return written(description=self.description or None, steps=written_steps(self.steps))


@dataclass(frozen=True, kw_only=True)
class RouterStep(Step):
    kind = "router"
    icon = "split"
    forks = True
    kind_key = about(
        "Runs one of several routes, chosen by an expression, an agent or a person.",
        required=["routes"],
        oneOf=[
            {"required": ["selector"], "properties": {"selector": TEXT}},
            {"required": ["agent", "task"], "properties": {"agent": SCALAR}},
            {"required": ["requires_user_input"], "properties": {"requires_user_input": _TRUE}},
        ],
    )
    keys_within = {
        "routes": about(
            "Each route, by name.", type="object", minProperties=1, additionalProperties=_ROUTE
        ),
        "default": about(
            "The route to take when the choice names none.",
            _ROUTE,
            {"type": [*SCALAR["type"], "object", "array"], "x-names": "routes"},
        ),
        "selector": about("A CEL expression that gives a route's name.", TEXT),
        "agent": about("The agent that chooses.", name_among("agents")),
        "task": about("What that agent should decide.", TEXT),
        "model": MODEL_KEY,
        "requires_user_input": about("A person chooses, and the run waits.", FLAG),
    }

    routes: Mapping[str, Route]
    default: str | None = None
    selector: Expression | None = None
    agent: str | None = None
    task: Template | None = None
    model: str | None = None
    requires_user_input: bool = False

    @property
    def sample_is_output(self) -> bool:
        """In place of a person, a sample names the route."""
        return not self.requires_user_input

    def route_for(self, choice: Any) -> str:
        """The name of the route that a choice selects, or else of the default. Raises `Failure`."""
        if choice is None or isinstance(choice, str | int | float):
            name = as_text(choice)
            for spelling in (name, name.strip()):
                if spelling in self.routes:
                    return spelling
        if self.default is not None:
            return self.default
        message = (
            f"The choice is none of the routes ({', '.join(self.routes)}), and no default is set."
        )
        raise Failure("no_route", message, f"The choice was {choice!r}"[:2000])

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        router = step["router"]
        asks = router["requires_user_input"].flag()
        if router["selector"].present + router["agent"].present + asks != 1:
            hint = "Give one of: `selector`, `agent` with `task`, or `requires_user_input: true`."
            router.problem("A router needs exactly one way to choose its route.", hint)
        task = None
        if router["agent"].present:
            router["agent"].required("Name an agent, such as assistant.")
            task = router["task"].required("Say what the agent should decide.").text_template()
        for key in ("task", "model"):
            if router[key].present and task is None:
                router[key].problem(f"`{key}` is only for a router with `agent`.", "Remove it.")
        if router["routes"].content in (None, {}):
            router["routes"].problem("`routes` needs at least one route.", "Add NAME: {steps: …}.")
        routes = {name: Route.parse(r, parser) for name, r in router["routes"].mapping().items()}
        return cls(
            default=_default(router["default"], routes, parser),
            routes=routes,
            selector=parser.expression(router["selector"]),
            agent=router["agent"].text(),
            task=task,
            model=router["model"].text() or None,
            requires_user_input=asks,
        )

    @property
    def children(self) -> tuple[Step, ...]:
        return tuple(step for route in self.routes.values() for step in route.steps)

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        checker.read(self.selector, self.at("selector"), scope)
        checker.read(self.task, self.at("task"), scope)
        if self.agent:
            checker.agent(self.agent, self.at("agent"))
            checker.alias(self.model, self.at("model"))
        return either(checker.branches((route.steps for route in self.routes.values()), scope))

    def bound(self, analyser: "Analyser") -> Bound:
        choice = analyser.agent_call(self, self.agent, self.model, None) if self.agent else Bound()
        route = largest(analyser.steps(route.steps) for route in self.routes.values())
        return in_sequence((choice, route))

    def own_keys(self) -> dict[str, Any]:
        return written(
            selector=self.selector and self.selector.source,
            agent=self.agent,
            model=self.model,
            task=self.task and self.task.source,
            requires_user_input=self.requires_user_input or None,
            default=self.default,
            routes={name: route.canonical() for name, route in self.routes.items()},
        )

    def uses(self) -> Uses:
        return Uses(agents=frozenset([self.agent] if self.agent else []))

    @property
    def needs_sample(self) -> bool:
        return self.requires_user_input

    def in_words(self) -> Words:
        if self.selector is None:
            chooser = f"The agent “{self.agent}”" if self.agent else "A person"
            return Words(
                f"{chooser} chooses one route", pieces_of(self.task.source) if self.task else ()
            )
        if said := selector_in_words(self.selector.source):
            return Words(f"Takes one route, by {said}")
        return Words("Takes one route, by this formula", [Piece(self.selector.source, "code")])

    def terms(self) -> Iterator[str]:
        if self.model:
            yield f"on the model “{self.model}”"

    def as_branches(self) -> list[Branch]:
        labels = {self.default: f"{self.default}, or anything else"}
        return [
            Branch(route.steps, name, labels.get(name, name), route.description)
            for name, route in self.routes.items()
        ]


def _default(default: Field, routes: dict[str, Route], parser: "Parser") -> str | None:
    """The default route's name. Steps written in its place are added as the route `default`."""
    if isinstance(default.content, list | dict):
        if "default" in routes:
            default.problem('A route is already named "default".', "Write `default: default`.")
        routes["default"] = Route.parse(default, parser)
        return "default"
    name = default.text()
    if name is not None and name not in routes:
        default.problem(f'No route is named "{name}".', default.findings.suggest(name, routes))
    return name
