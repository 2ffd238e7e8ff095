"""The published JSON Schema agrees with the parser."""

import ast
import re
from contextlib import suppress

import pytest
import yaml
from jsonschema import Draft7Validator

from routines.language import check_routine, load_routine
from routines.language.json_schema import ROUTINE_SCHEMA
from routines.language.steps.kinds import KINDS
from sayso.errors import Invalid
from tests.routines.language.account import INVENTORY, check, text_of
from tests.support.installation import ROOT

VALIDATOR = Draft7Validator(ROUTINE_SCHEMA)
STEP = ROUTINE_SCHEMA["definitions"]["step"]["properties"]


def complaints(text):
    return [error.message[:200] for error in VALIDATOR.iter_errors(yaml.safe_load(text))]


def written_examples():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        yield from re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    for folder in ("tests", "onboarding"):
        yield from (file.read_text() for file in (ROOT / folder).rglob("*.yaml"))
    for file in [*ROOT.glob("tests/**/*.py"), *ROOT.glob("routines/**/*.py")]:
        if "steps:" in (source := file.read_text()):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    if "steps:" in node.value:
                        yield node.value
                    if node.value.lstrip().startswith("- "):
                        yield text_of(node.value)


def test_every_example_that_the_parser_takes_fits_as_written_and_in_canonical_form():
    Draft7Validator.check_schema(ROUTINE_SCHEMA)
    kinds, unfit = set(), {}
    for text in set(written_examples()):
        with suppress(Invalid, yaml.YAMLError):
            canonical = load_routine(text).canonical()
            # The parser leaves the schemas within a routine to the checker.
            places = [each.path for each in check_routine(text, INVENTORY).problems]
            if any(re.search(r"^inputs|\.(output|answer)\b", place) for place in places):
                continue
            kinds |= {kind for kind in KINDS if f"'{kind}':" in repr(canonical)}
            if found := complaints(yaml.safe_dump(canonical)) + complaints(text):
                unfit[text] = found

    assert unfit == {}
    assert kinds == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_exactly_the_parsers_keys_and_describes_them(kind):
    within = STEP[kind].get("properties", {}) if KINDS[kind].keys_within else {}
    offered = {key: its for key, its in within.items() if not its.get("doNotSuggest")}

    assert set(offered) == set(KINDS[kind].keys_within)
    beside = [STEP[key] for key in (kind, *KINDS[kind].keys_beside)]
    assert all(its["description"] for its in (*offered.values(), *beside))


@pytest.mark.parametrize(
    "steps",
    [
        "- {value: 1, retrys: 2}",
        "- {id: lonely}",
        "- {value: 1, wait: 5s}",
        "- {agent: assistant}",
        "- {value: 1, task: Go}",
        "- {value: 1, id: two words}",
        "- {value: 1, on_error: ignore}",
        "- {value: 1, retries: many}",
        "- {wait: soon}",
        "- {wait: 3M}",
        "- {notify: Hello}",
        "- {notify: {body: Hello}}",
        "- {sequence: []}",
        "- {tool: mail.send, with: [a]}",
        "- {loop: {steps: [{value: 1}]}}",
        "- {condition: {if: 'true', then: [{value: 1}]}}",
        "- {foreach: {items: [1], concurrency: 500, steps: [{value: 1}]}}",
        "- {foreach: {items: [1], as: input, steps: [{value: 1}]}}",
        "- {foreach: {items: [1], once: 1d, steps: [{value: 1}]}}",
        "- {foreach: {items: [1], steps: [{valeu: 1}]}}",
        "- {router: {routes: {a: [{value: 1}]}}}",
        "- {router: {selector: input, requires_user_input: true, routes: {a: [{value: 1}]}}}",
        "- {ask: {question: Go, choices: [a], answer: {type: string}}}",
        "- {id: p, poll: {tool: crm.list_clients, key: k, max_items: 1, steps: [{value: 1}]}}",
        "- {agent: assistant, task: Go, output: {type: text}}",
    ],
)
def test_a_typical_mistake_is_refused_by_both(steps):
    assert check(steps).problems
    assert complaints(text_of(steps))
