import pytest

from sayso.errors import Invalid
from sayso.schemas import check_schema, check_value, read_structured

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.mark.parametrize(
    "reply",
    [
        ' {"n": 1}\n',
        '```json\n{"n": 1}\n```',
        'Sure! As noted in [1], {this} is it: {"n": 1}. Anything else?',
        'Like {"n": 1000000}, but:\n```\n{"n": 1}\n```',
    ],
)
def test_a_value_is_read_from_a_fence_or_from_prose(reply):
    assert read_structured(reply, SCHEMA) == {"n": 1}


def test_a_bare_word_is_read_where_text_is_wanted():
    assert read_structured("call\n", {"enum": ["call", "drop"]}) == "call"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ('{"n": "one"}', "n: 'one' is not of type 'integer'"),
        ('{"rows": [{"n": 1}, {"n"', "no complete JSON"),
        ('{"n": NaN}', "no complete JSON"),
        pytest.param("[" * 500_000, "no complete JSON", id="brackets"),
        pytest.param("{ " * 500_000, "no complete JSON", id="braces"),
    ],
)
def test_a_wrong_reply_says_what_to_repair(reply, words):
    with pytest.raises(Invalid, match=words):
        read_structured(reply, SCHEMA)


def test_a_ref_may_point_only_inside_its_schema(tmp_path):
    (outside := tmp_path / "schema.json").write_text("{}")
    inside = {"$defs": {"n": {"type": "integer"}}, "items": {"$ref": "#/$defs/n"}}

    assert check_schema(inside) == []
    assert [problem.path for problem in check_value([1, "x"], inside, "rows")] == ["rows[1]"]
    assert "leads nowhere" in check_schema({"items": {"$ref": outside.as_uri()}})[0].message
    assert "outside itself" in check_value(1, {"$ref": outside.as_uri()})[0].message


def test_a_wrong_schema_names_each_place():
    problems = check_schema({"properties": {"a": "string", "b": {"pattern": "("}}}, "output")

    assert {p.path for p in problems} == {"output.properties.a", "output.properties.b.pattern"}


@pytest.mark.parametrize(
    ("price", "fits"),
    [(19.99, True), (0.07, True), (10**400, True), (0.015, False)],
    ids=list("abcd"),
)
def test_a_multiple_is_judged_as_it_is_written(price, fits):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"multipleOf": 0.01}}

    assert (check_value([price], schema) == []) == fits


def test_a_schema_that_its_library_cannot_read_is_no_crash():
    assert check_schema({"pattern": "a{99999999999}"})
    assert check_value(1, {"$schema": "http://[", "type": "string"})
