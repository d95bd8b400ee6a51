"""The order in which explanations are tried: the most specific evidence comes first."""

from dataclasses import replace

from misstep.maths import Answer, plain, readings
from misstep.maths.tree import number
from misstep.maths.values import equal

from .choices import explain_choice
from .compound import relate_compound
from .conversions import explain_conversion, explain_mixed_units, explain_units
from .equations import explain_by_solutions, explain_equation, explain_machine
from .pupils import explain_pupils
from .questions import MAX_CHARS, Question, read_question
from .relations import relate_values
from .rounding import explain_estimate, explain_rounding
from .search import explain_by_search
from .stated import stated_result
from .topics import explain_by_topic, explain_side_by_topic
from .wording import explain_wording, readable
from .workings import (
    explain_calculation,
    explain_coefficient,
    explain_expression,
    explain_formula,
    explain_one_part,
    explain_two_slips,
)

MAX_ALTERNATIVES = 3

# The slips of the first tier that finds any are the alternatives.
_FOR_ONE_VALUE = (
    (explain_calculation, explain_rounding, explain_estimate, explain_units),
    (explain_by_topic, explain_conversion, explain_expression, explain_coefficient, explain_equation, explain_machine),
    (explain_choice,),
    (explain_mixed_units,),
    (explain_formula, explain_by_search),
    (explain_two_slips,),
)
_FOR_SEVERAL_PARTS = (
    (explain_by_topic, explain_by_solutions),
    (explain_choice,),
    (explain_one_part, explain_side_by_topic),
)


def computed_thought(question: str, correct: str, wrong: str) -> str:
    """Say what small change turns the right working into the wrong answer; "" if none is found.

    Where several slips give that answer, they are joined by "; or ".
    """
    question, correct, wrong = (text[:MAX_CHARS] for text in (question, correct, wrong))
    is_in_letters = (plain(correct) + plain(wrong)).isalpha() and "unit" in question
    if not is_in_letters and (pairs := readings(question, correct, wrong)):
        return _explain_mathematics(read_question(question), *pairs[0])
    return (
        explain_pupils(question, correct, wrong)
        or _explain_stated(question, correct, wrong)
        or explain_wording(question, correct, wrong)
    )


def _explain_stated(question: str, correct: str, wrong: str) -> str:
    """Only a slip counts here: that it gives both results shows that they were rightly picked out."""
    results = stated_result(correct), stated_result(wrong)
    if not all(results) or not (pairs := readings(question, *results)):
        return ""
    right, given = pairs[0]
    if not right.kind == given.kind == "value" or equal(right.node, given.node):
        return ""
    return "; or ".join(_slips(read_question(question), right, given, is_single=True)[:MAX_ALTERNATIVES])


def _explain_mathematics(question: Question, correct: Answer, wrong: Answer) -> str:
    correct, wrong = (_in_pounds(answer) if "£" in question.text else answer for answer in (correct, wrong))
    if correct.working and wrong.working and correct.node == wrong.node:  # completed statements that differ on the left
        correct, wrong = (Answer("value", answer.working[:1]) for answer in (correct, wrong))
    is_single = correct.kind == wrong.kind in ("value", "clock")
    slips = [] if is_single and equal(correct.node, wrong.node) else _slips(question, correct, wrong, is_single)
    clauses = ["; or ".join(slips[:MAX_ALTERNATIVES])]
    if not slips or (correct.signs != wrong.signs and correct.kind == wrong.kind):
        clauses.append((relate_values if is_single else relate_compound)(question, correct, wrong))
    if is_single and correct.kind == "value" and _differ_in_unit(correct, wrong):
        clauses.append(f"uses the unit {readable(wrong.unit)} instead of {readable(correct.unit)}")
    return "; ".join(filter(None, clauses))


def _slips(question: Question, correct: Answer, wrong: Answer, is_single: bool) -> list[str]:
    for tier in _FOR_ONE_VALUE if is_single else _FOR_SEVERAL_PARTS:
        if found := [phrase for explain in tier for phrase in explain(question, correct, wrong) if phrase]:
            return list(dict.fromkeys(found))
    return []


def _in_pounds(answer: Answer) -> Answer:
    is_pence = answer.unit == "p" and answer.amount > 0
    return replace(answer, parts=(number(answer.amount / 100),), unit="£") if is_pence else answer


def _differ_in_unit(correct: Answer, wrong: Answer) -> bool:
    units = {correct.unit.rstrip("s"), wrong.unit.rstrip("s")}
    return len(units) == 2 and "" not in units and units != {"h", "min"}  # "2 hours 10 minutes" is held in minutes
