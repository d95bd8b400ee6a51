"""Answers that come with working and reasons in words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from misstep.mistakes import computed_thought
from misstep.mistakes.stated import stated_result

FORMS = [
    "I did the tops first, then the 2 bottoms, and got {}.",
    "No, it's {}. You do 4 and 9 first and then the rest",
    "{}, because 2 of the numbers go together",
    "{}. I checked it 2 times",
    "First 1 + 1 = 2, and the rest follows, so {} litres",
    "Step 1: add\nStep 2: tidy up\nThe answer is {}",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("question", "correct", "wrong"),
    [("What is 2/7 + 3/4?", "29/28", "5/11"), ("Work out 8 - (-3)", "11", "5"), ("Work out 4^3", "64", "12")],
)
def test_reasons_in_words_leave_the_thought_as_it_is_for_the_bare_results(form, question, correct, wrong):
    bare = computed_thought(question, correct, wrong)
    assert bare and "says" not in bare
    assert computed_thought(question, correct, form.format(wrong)) == bare
    assert computed_thought(question, form.format(correct), form.format(wrong)) == bare


@pytest.mark.parametrize(
    "text",
    [
        "Week 4",
        "Mine, because 50 is more than 30",
        "I think that it is not 12",
        "The two numbers are 24 and 48",
        "It cannot be found, as we only know about 4 cakes",
        "You take 3 from each side of the equation",
    ],
)
def test_a_number_in_a_label_or_a_reason_is_no_result(text):
    assert stated_result(text) == ""


def test_results_that_no_slip_links_or_that_agree_are_only_quoted():
    for wrong in "I guessed, and I got 97", "I multiplied them and got 64":
        assert computed_thought("Work out 4^3", "Three fours multiplied make 64", wrong).startswith("says '")


@given(st.lists(st.sampled_from(["so", "because", "no,", "it's", "=", "+", "(", "x", "3/4", "12.", "cm", "\n"])))
def test_any_jumble_gives_a_result_with_a_digit_or_a_letter_or_none(words):
    result = stated_result(" ".join(words))
    assert result == "" or any(map(str.isalnum, result))
