"""What is offered at the cursor, which is written as ^."""

import pytest

from routines.language.completion import complete
from tests.routines.language.account import text_of, with_children

INVENTORY = with_children(child="inputs: {city: {type: string}}\nsteps: [{value: 1}]")
FIND = "- id: find\n  tool: crm.list_clients\n  pages: {max_items: 5}\n"
EACH = FIND + '- foreach:\n    items: "{previous}"\n    as: client\n    steps:\n'


@pytest.mark.parametrize(
    ("steps", "offered", "not_offered"),
    [
        ("- value: 1\nli^", "limits title", "name steps agent"),
        ("- ^", "agent foreach id", "task with approval"),
        ("- agent: assistant\n  t^\n- value: 1", "task tools timeout", "agent tool with"),
        ("- loop:\n    max^\n    steps: []", "max_iterations until", "steps items"),
        ("- notify: {ti^", "title body", "previous"),
        ("- agent: a^", "assistant sender", "task"),
        ("- agent: sender\n  model: ^", "default fast", "sender"),
        ("- agent: sender\n  tools: [m^]", "mail.send", "assistant"),
        ("- tool: mail.^", "mail.send crm.list_clients", "sender"),
        ("- tool: mail.send\n  with:\n    ^", "to text", "cursor"),
        ("- routine: ^", "child", "sender"),
        ("- routine: child\n  input: {^}", "city", "days"),
        ("- value: 1\n  on_error: ^", "fail continue", "id"),
        ("- agent: assistant\n  output:\n    type: ^", "object string", "properties"),
        (FIND + '- value: "{st^\n- {id: later, value: 1}', "steps.find input.days", "steps.later"),
        (FIND + "- agent: assistant\n  task: |\n    See {^ now", "steps.find run.due_at", "index"),
        (EACH + "      - value: {cl^}", "client.email index", "iteration"),
        (FIND + "- condition:\n    if: size(st^", "steps.find", "steps"),
        ("- agent: assistant\n  task: Say he^", "", "previous task assistant"),
    ],
)
def test_what_is_offered_depends_on_the_place(steps, offered, not_offered):
    before, _, after = text_of(steps, "inputs: {days: {type: integer}}\n").partition("^")

    names = {each.name for each in complete(before, after, INVENTORY)}

    assert set(offered.split()) <= names
    assert names.isdisjoint(not_offered.split())
