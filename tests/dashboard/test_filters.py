from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from sayso.dashboard.formats import ago, duration, money
from sayso.dashboard.markup import diff, highlight, markdown


@pytest.mark.parametrize(
    ("dollars", "text"),
    [
        (0, "$0.00"),
        (1234.5, "$1,234.50"),
        (0.05, "$0.05"),
        (0.0042, "$0.0042"),
        (0.00000003, "<$0.0001"),
        (-2, "-$2.00"),
        (None, "—"),
    ],
)
def test_money_shows_fractions_of_a_cent(dollars, text):
    assert money(dollars) == text


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.25, "250 ms"), (12.34, "12.3 s"), (3900, "1 h 5 min")]
)
def test_a_duration_is_in_its_largest_units(seconds, text):
    assert duration(seconds) == text


def test_a_time_is_told_relative_to_now():
    gap = timedelta(hours=2, minutes=30)

    assert strip_tags(ago(timezone.now() - gap)).split() == ["2", "hours", "ago"]
    assert strip_tags(ago(timezone.now() + gap)).split() == ["in", "2", "hours"]


def test_markdown_keeps_html_as_text_and_loads_nothing():
    html = markdown("**a** <b>x</b> ![p](https://example.com/p.png) [go](javascript:alert(1))")

    assert "<strong>a</strong> &lt;b&gt;x&lt;/b&gt;" in html
    assert "<img" not in html
    assert 'href="javascript' not in html


@pytest.mark.parametrize("language", ["yaml", "text", "no-such-language"])
@pytest.mark.parametrize("copies", [1, 20_000])
def test_code_stays_text_in_any_language_and_size(language, copies):
    assert highlight("a: <b>x</b>\n" * copies, language).count("&lt;b&gt;x") == copies


def test_a_diff_numbers_changes_and_counts_what_it_leaves_out():
    before = "".join(f"k{number}: old\n" for number in range(1, 21))

    lines = diff(before, before.replace("k10: old", "k10: new"))

    rows = [(line.kind, line.old, line.new, strip_tags(line.html)) for line in lines]
    assert [row for row in rows if row[0] != "same"] == [
        ("skipped", None, None, "6 unchanged lines"),
        ("removed", 10, None, "k10: old"),
        ("added", None, 10, "k10: new"),
        ("skipped", None, None, "7 unchanged lines"),
    ]


def test_a_first_revision_is_all_new_and_an_equal_one_has_no_diff():
    assert [line.kind for line in diff(None, "a: 1\n\nb: 2\n")] == ["added"] * 3
    assert diff("a: 1\n", "a: 1\n") == []


def test_markdown_that_nests_deeply_loses_no_text():
    text = "".join(f"{'  ' * level}- <item {level}>\n" for level in range(12)) + "\nThe end"

    shown = markdown(text)

    assert ("&lt;item 11&gt;" in shown, "The end" in shown) == (True, True)
