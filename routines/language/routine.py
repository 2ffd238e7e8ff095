"""A whole routine, and the input that it takes."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from routines.language.inventory import Uses
from routines.language.limits import DEFAULT_MAX_COST, MAX_PROBLEMS
from routines.language.references import describe
from routines.language.shapes import object_of
from routines.language.steps.base import Step, duration_text, walk, written, written_steps
from sayso.errors import Invalid, Problem, did_you_mean
from sayso.schemas import Schema, check_value, format_path


@dataclass(frozen=True)
class Limits:
    max_calls: int | None = None
    max_cost: float = DEFAULT_MAX_COST
    timeout: float | None = None

    def canonical(self) -> dict[str, Any]:
        cost = int(self.max_cost) if self.max_cost == int(self.max_cost) else self.max_cost
        return written(max_calls=self.max_calls, max_cost=cost, timeout=duration_text(self.timeout))


@dataclass(frozen=True)
class Routine:
    name: str
    steps: tuple[Step, ...]
    title: str = ""
    description: str = ""
    # Empty when the routine declares no inputs, and so takes any.
    inputs: Mapping[str, Schema] = field(default_factory=dict)
    limits: Limits = Limits()
    foreign: Mapping[str, Any] = field(default_factory=dict)

    @property
    def input_schema(self) -> dict[str, Any]:
        """The whole input as one schema, for a form or a tool."""
        if not self.inputs:
            return {}
        required = [name for name, schema in self.inputs.items() if "default" not in schema]
        return {**object_of(dict(self.inputs)), "required": required}

    def canonical(self) -> dict[str, Any]:
        return written(
            name=self.name,
            title=self.title or None,
            description=self.description or None,
            inputs=dict(self.inputs) or None,
            limits=self.limits.canonical(),
            **self.foreign,
            steps=written_steps(self.steps),
        )


def uses(routine: Routine) -> Uses:
    """The agents, child routines and tools that a routine names directly."""
    each = [step.uses() for step in walk(routine.steps)]
    return Uses(
        agents=frozenset(name for used in each for name in used.agents),
        routines=frozenset(name for used in each for name in used.routines),
        tools=frozenset(name for used in each for name in used.tools),
    )


def prepare_input(routine: Routine, value: Any) -> Any:
    """A run's input with its defaults. Raises `Invalid`, whose problems may quote the input."""
    value = {} if value is None else value
    if not routine.inputs:
        return value
    if not isinstance(value, Mapping):
        hint = f"Give an object with: {', '.join(routine.inputs)}."
        raise Invalid.at("input", f"The input is {describe(value)}.", hint)
    if problems := input_problems(routine, value, "input"):
        raise Invalid(f'The input does not fit the routine "{routine.name}".', problems)
    return {
        name: value[name] if name in value else deepcopy(schema["default"])
        for name, schema in routine.inputs.items()
    }


def input_problems(
    routine: Routine,
    value: Mapping[str, Any],
    path: str = "",
    pending: Callable[[Any], bool] | None = None,
) -> list[Problem]:
    problems = []
    for name, schema in routine.inputs.items():
        place = format_path([name], path)
        if name not in value:
            if "default" not in schema:
                problems.append(Problem(place, f'The input "{name}" is required.', "Add it."))
        # `default: null` is how an input of any type is made optional.
        elif value[name] is not None or schema.get("default", ...) is not None:
            problems += check_value(value[name], schema, place, pending=pending)
    for name in [name for name in value if name not in routine.inputs][:MAX_PROBLEMS]:
        hint = did_you_mean(name, routine.inputs) or f"Its inputs: {', '.join(routine.inputs)}."
        message = f'"{routine.name}" has no input "{name}".'
        problems.append(Problem(format_path([name], path), message, hint))
    return problems
