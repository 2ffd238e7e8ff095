import random

import pytest
import yaml

from routines.language import check_routine, uses
from tests.routines.language.account import (
    INVENTORY,
    check,
    only_problem,
    text_of,
    valid,
    with_children,
)

JUDGE = "- {id: j, agent: assistant, task: x, output: {properties: {action: {type: string}}}}\n"
EACH = "- {id: each, foreach: {items: [1], steps: [{id: inner, value: 1}]}}\n"
POLL = "poll: {tool: crm.list_clients, start: now, key: {item.id}, max_items: 5, steps: [value: 1]}"


def test_every_problem_comes_in_one_answer_with_its_path_line_and_fix():
    checked = check("""
        - id: find
          agent: asistant
          task: |
            First line.
            Then {inptu}.
        - forech:
            items: "{steps.fnid}"
            concurrency: 500
            steps:
              - script: |
                  total = 1
                  totl
        - value: 1
          retrys: 2
    """)

    assert checked.routine is checked.canonical_yaml is None
    assert [(p.path, p.line) for p in checked.problems] == [
        ("steps[0].agent", 4),
        ("steps[0].task", 7),
        ("steps[1].forech", 8),
        ("steps[1].foreach.items", 9),
        ("steps[1].foreach.concurrency", 10),
        ("steps[1].foreach.steps[0].script", 14),
        ("steps[2].retrys", 16),
    ]
    assert all(problem.hint for problem in checked.problems)
    assert checked.problems[3].hint == 'Did you mean "find"?'


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("- {value: 1, wait: 1s}", "more than one kind"),
        ("- {id: a}", "no kind"),
        ("- {id: a, value: 1}\n- {id: a, value: 2}", "duplicate"),
        ("- agent: assistant", "`task` is required"),
        ("- {agent: assistant, task: x, model: fats}", 'Did you mean "fast"'),
        ("- {agent: assistant, task: x, tools: [mail.send]}", "has no tool"),
        ("- {agent: assistant, task: x, output: {type: strng}}", 'Did you mean "string"'),
        ("- {agent: assistant, task: x, output: {$ref: other.json}}", "leads nowhere"),
        ("- loop: {steps: [value: 1]}", "`max_iterations` is required"),
        ("- sequence: []", "at least one step"),
        ("- router: {routes: {a: [value: 1]}}", "exactly one way"),
        ("- router: {selector: input, default: b, routes: {a: [value: 1]}}", "No route is named"),
        ("- condition: {if: input and 1, steps: [value: 1]}", "cannot be read"),
        ("- condition: {if: len(input) > 1, steps: [value: 1]}", "size("),
        ("- condition: {if: inptu.ok, steps: [value: 1]}", 'Did you mean "input"'),
        ('- condition: {if: \'"{input}" == "a"\', steps: [value: 1]}', "inside quotes"),
        (f"- condition: {{if: {'1+' * 500}1, steps: [value: 1]}}", "1,000 characters"),
        ("- foreach: {items: previous, steps: [value: 1]}", "not a list"),
        ("- foreach: {items: [1], as: input, steps: [value: 1]}", "built in"),
        ("- foreach: {items: [1], key: id, steps: [value: 1]}", "same key"),
        ("- foreach: {items: [1], once: 60d, steps: [value: 1]}", "explicit `id`"),
        (f"- {POLL}", "explicit `id`"),
        (f"- id: p\n  {POLL.replace('start: now, ', '')}", "`start` is required"),
        ("- wait: 1M", "length of time"),
        ("- value: {index}", "only inside a foreach"),
        ("- value: {run.started}", "cannot exist"),
        ("- value: {steps.b}\n- {id: b, value: 1}", "cannot have finished"),
        ("- parallel: [{id: a, value: 1}, value: {steps.a}]", "cannot have finished"),
        ("- condition: {if: true, steps: [{id: a, value: 1}], else: [value: {steps.a}]}", "cannot"),
        (f"{EACH}- value: {{steps.inner}}", "inside a foreach"),
        (f"{JUDGE}- value: {{failures.j}}", "no items"),
        (f"{JUDGE}- value: {{steps.j.acton}}", 'Did you mean "action"'),
        (f"{JUDGE}- value: {{previous.action.x}}", "type string"),
        (f"{JUDGE}- script: steps.j", 'steps["j"]'),
        ('- script: steps["nope"]', "No step is named"),
        ("- {agent: assistant, task: x}\n- value: {previous.x}", "`output`"),
        ("- tool: crm.list_clients", "pages: first"),
        ("- {tool: mail.sned, with: {to: a}}", 'Did you mean "mail.send"'),
        ("- {tool: mail.send, with: {text: {input}}}", "'to' is a required"),
        ("- {tool: mail.send, with: {to: 5}}", "not of type"),
        ("- {tool: crm.list_clients, pages: {}}\n- value: {previous[0].nme}", '"name"'),
        ("- ask: {question: Go on}\n- value: 1", "No later step reads"),
        ("- ask: {question: a, choices: [b], default: c}\n- value: {previous}", "not one of"),
    ],
)
def test_a_mistake_is_caught_on_save(steps, words):
    assert words in str(only_problem(steps))


@pytest.mark.parametrize(
    "steps",
    [
        "- {agent: assistant, task: x, model: default, retries: 2}\n"
        "- {value: 1, timeout: 5m, on_error: continue}",
        "- loop: {max_iterations: 2, until: steps.b == iteration,"
        " steps: [value: {steps.b}, {id: b, value: 1}]}",
        "- parallel: [{id: a, value: 1}, {id: b, value: 2}]\n- value: [{steps.a}, {previous.b}]",
        f"{EACH}- value: [{{failures.each}}, {{run.id}}, {{run.due_at}}, {{run.since}}]",
        "- foreach: {items: [1], as: a, steps: [foreach: {items: {a}, steps: [value: {item}{a}]}]}",
        f"- id: p\n  {POLL}",
        "- {id: e, foreach: {items: {input}, once: forever, max_failures: 0, steps: [wait: 0s]}}",
        "- {tool: crm.list_clients, with: {inactive_days: {input}}, pages: first}",
        "- router: {requires_user_input: yes, routes: {a: {description: A, steps: [value: 1]}}}",
        "- sequence: [ask: {question: a, answer: {type: boolean}, expires: 2d, default: no}]\n"
        "- notify: {title: Asked}\n"
        "- condition: {if: previous, steps: [value: 1]}",
        "- loop: {max_iterations: 2, steps: [value: {previous}, ask: {question: a}]}",
    ],
)
def test_a_sound_routine_is_valid_and_survives_its_canonical_form(steps):
    assert valid(steps).name == "example"


def test_inputs_are_checked_and_rule_out_other_names():
    checked = check("- value: {input.day}", "inputs: {days: {type: integer, default: x}}\n")

    assert [p.path for p in checked.problems] == ["inputs.days.default", "steps[0].value"]


def test_a_path_that_is_only_undeclared_draws_a_warning():
    checked = check("- value: {a: 1}\n- value: {previous.b}")

    assert checked.problems == []
    assert "may not exist" in checked.warnings[0].message


def test_a_childs_input_is_checked():
    inventory = with_children(child="inputs: {a: {type: integer}, b: {}}\nsteps: [value: 1]")

    problems = check("- {routine: child, input: {a: x, c: 1}}", inventory=inventory).problems

    assert {p.path for p in problems} == {f"steps[0].input.{name}" for name in "abc"}
    assert "child" in only_problem("- routine: chidl", inventory=inventory).hint


def test_routines_cannot_call_each_other_in_a_cycle():
    inventory = with_children(child="steps: [routine: example]")

    problem = only_problem("- routine: child", inventory=inventory)

    assert "example → child → example" in problem.message


def test_children_nest_ten_deep_and_no_deeper():
    chain = {f"r{n}": f"steps: [routine: r{n + 1}]" for n in range(10)}
    inventory = with_children(**chain, r10="steps: [value: 1]")

    valid("- routine: r1", inventory=inventory)
    assert "10 levels" in only_problem("- routine: r1\n- routine: r0", inventory=inventory).message


def test_uses_lists_what_is_named_at_any_depth():
    used = uses(
        valid("""
        - router:
            agent: sender
            task: Choose
            routes:
              a: [{agent: assistant, task: x, model: fast}, {tool: mail.send, with: {to: a}}]
        """)
    )

    assert used.agents == {"sender", "assistant"}
    assert used.tools == {"mail.send"}


EVERY_KIND = f"""
- {{tool: crm.list_clients, with: {{inactive_days: 1}}, pages: {{items: "{{page.items}}"}}}}
- foreach: {{items: "{{previous}}", as: c, max_items: 2, steps: [value: "{{c.id}}"]}}
- {{id: j, agent: sender, task: x, tools: [mail.send],
   output: {{properties: {{a: {{type: array}}}}}}}}
- ask: {{question: "{{previous.a[0]}}", choices: [a], default: a, expires: 1d}}
- router: {{selector: previous, default: a, routes: {{a: {{steps: [wait: 1s]}}}}}}
- loop: {{max_iterations: 2, until: "true", steps: [script: "1", notify: {{title: a, body: b}}]}}
- condition: {{if: "true", steps: [parallel: [sequence: [{{routine: child, input: {{a: 1}}}}]]]}}
- {{id: p, approval: true, {POLL.replace("{item.id}", '"{item.id}"')}}}
"""
JUNK = [None, "", " ", "x", "{input.a}", -1, 1.5, True, [], [None], [[1]], {}, {"type": 1}]


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def test_any_value_in_any_place_gives_problems_or_a_stable_routine():
    inventory = with_children(child="inputs: {a: {}}\nsteps: [value: 1]")
    top = "inputs: {a: {type: string, default: a}}\nlimits: {max_cost: 1, max_calls: 9}\n"
    valid(EVERY_KIND, top, inventory)
    document = yaml.safe_load(text_of(EVERY_KIND, top))
    choices = random.Random(1)

    for container, key in list(slots(document)):
        original = container[key]
        for container[key] in choices.sample(JUNK, 3):
            checked = check_routine(yaml.dump(document, Dumper=yaml.CSafeDumper), inventory)
            assert all(problem.line for problem in checked.problems)
            if not checked.problems:
                again = check_routine(checked.canonical_yaml, inventory)
                assert again.canonical_yaml == checked.canonical_yaml
        container[key] = original


def test_a_flood_of_mistakes_is_cut_and_says_so():
    problems = check_routine(text_of("- value: {nope}\n" * 2000), INVENTORY).problems

    assert len(problems) == 501
    assert "first 500" in problems[-1].message
