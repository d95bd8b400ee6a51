"""The result that an answer states among its working and its reasons."""

import re

from misstep.maths import formulas, normalise, read_answer

MIN_WORDS = 3
"""Fewer are a unit or a label, as in "Week 4"."""

_VERDICT = re.compile(r"(?i)^(?:(?:yes|no|true|false|right|wrong|s?he|it|is|just|only|should|be)\b[ ,.:;]*)*")
_REASON = re.compile(r",? (?=because|since)|[.;] |, (?=[A-Za-z])")
_UNIT = re.compile(r"(?: [a-z]+){0,2}[.!]?")
_NO_RESULT = re.compile(r"(?i)\b(?:not|than|with|by|of|and|or|from|about|above|below|past)\W*$")
"""Before a last value, these show that it is part of a reason, or one of several."""


def stated_result(text: str) -> str:
    """A value that stands alone or before its reasons, or else the one that ends them. Without any, ""."""
    if (whole := read_answer(text)) and whole.kind == "value":
        return text
    text = re.sub(r"(?<=[a-z])['’]s\b", " is", normalise(text))
    if len(re.findall(r"[A-Za-z]{2,}", text)) < MIN_WORDS and not re.search(r"\bso\b|\bsince\b|=", text):
        return ""
    opening, *reasons = _REASON.split(_VERDICT.sub("", text))
    first = next(iter(formulas(opening)), "")
    is_working = re.search(r"\d ?[-+×÷=]", first) and not (reasons and reasons[0].startswith(("because", "since")))
    if reasons and opening.startswith(first) and _ends_in(opening, first) and not is_working:
        return first
    last = next(reversed([formula for formula in formulas(text) if re.search(r"\d", formula)]), "")
    if not _ends_in(text, last):
        return ""
    if re.search(r"(?:^|[\d)]) ?= ", last):  # Working in words may have cut the left side short.
        return last.rpartition("=")[2].strip()
    return "" if _NO_RESULT.search(text.rpartition(last)[0]) else last


def _ends_in(text: str, formula: str) -> bool:
    return bool(re.search(r"\d", formula) and _UNIT.fullmatch(text.rpartition(formula)[2]))
