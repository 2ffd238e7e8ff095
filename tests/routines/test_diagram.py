"""What a diagram says of each step, and how it marks a revision's changes."""

import pytest

from routines.language import load_routine
from routines.language.wording import condition_in_words, pieces_of
from routines.views.changes import mark_changes
from routines.views.diagram import all_nodes, diagram_of
from routines.views.differences import reworded
from routines.views.folding import folded
from tests.support.callers import routine_yaml


def value(id):
    return {"id": id, "value": 1}


def drawn(steps, before=None):
    nodes = diagram_of(load_routine(routine_yaml(steps)))
    if before:
        mark_changes(nodes, load_routine(routine_yaml(before)))
    return nodes


def marks(before, after):
    return [(node.path, node.mark) for node in all_nodes(drawn(after, before))]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("size(previous) > 0", "the previous result is not empty"),
        ('steps.confirm == "yes"', "the result of “Confirm” is “yes”"),
        (
            "client.total_spent >= 8 && !input.dry",
            "the client's total spent is at least 8 and the input “dry” is false",
        ),
        ('"vip" in client.tags', "“vip” is among the client's tags"),
        ("!has(steps.judge.email)", "the email from “Judge” is missing"),
        ("a.x && a.y || a.z", None),
        ("!(a.x && a.y)", None),
        ("a.x-1 > 2", None),
        ('a.x == "b && c"', None),
        ("previous.exists(row, row.mood < 3)", None),
    ],
)
def test_a_test_is_put_in_words_only_if_all_of_it_can_be(source, said):
    assert condition_in_words(source) == said


def test_references_become_blanks_and_escaped_braces_stay_text():
    pieces = pieces_of(r"Hi {client.first_name}, \{not} this")

    assert pieces == [("Hi ", ""), ("client's first name", "blank"), (r", \{not} this", "")]


def test_removed_steps_stay_where_they_were():
    def routes(**named):
        return {"id": "pick", "router": {"selector": "input", "routes": named}}

    before = [value("a"), value("b"), routes(x=[value("c"), value("d")], y=[value("e")])]

    assert marks(before, [routes(x=[value("c"), value("f")])]) == [
        ("a", "removed"),
        ("b", "removed"),
        ("pick", "changed"),
        ("pick/c", ""),
        ("pick/d", "removed"),
        ("pick/f", "new"),
        ("pick/e", "removed"),
    ]


def test_a_step_that_leaves_its_condition_is_marked_as_moved():
    guarded = {"id": "check", "condition": {"if": "input.ok", "steps": [value("send")]}}

    assert marks([guarded], [value("send")]) == [("check", "removed"), ("send", "moved")]


def test_adding_an_unnamed_step_does_not_mark_those_whose_ids_shift():
    first, second, third = ({"value": n} for n in range(3))

    assert [mark for _, mark in marks([second, third], [first, second, third])] == ["new", "", ""]
    assert [mark for _, mark in marks([first, second], [second])] == ["removed", ""]


def test_a_change_of_type_alone_is_a_change():
    assert marks([value("a")], [{"id": "a", "value": True}]) == [("a", "changed")]


def test_a_long_text_shows_only_the_words_around_its_change():
    filler = "word " * 5000

    pieces = reworded(f"{filler}never send {filler}", f"{filler}always send {filler}")

    assert [piece for piece in pieces if piece.kind] == [
        ("never ", "removed"),
        ("always ", "added"),
    ]
    assert sum(piece.text.count("word") for piece in pieces) < 20


def test_a_long_diagram_folds_all_but_what_changes():
    steps = [value(f"s{n}") for n in range(60)]

    above, changed, below = folded(
        drawn([*steps[:40], {"id": "s40", "value": 2}, *steps[41:]], steps)
    )

    assert (above.count, changed.mark, below.count) == (40, "changed", 19)
