"""First picks on a list of misconceptions whose names the model has never seen, with one example of each or none."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer

from misstep.bench.retriever_training import raw_text
from misstep.bench.workload import SMALL_ENCODER
from misstep.data.competition import load_competition
from misstep.data.metrics import standard_error
from misstep.data.questions import read_pool, read_queries
from misstep.data.types import Pool, Query, labelled
from misstep.errors import InputError
from misstep.llm.tiny import resolve
from misstep.model.findings import Review
from misstep.model.loading import load
from misstep.resources import SAMPLE

BASELINE_WEIGHTS = (0, 0.25, 0.5, 0.75, 1)
Trial = tuple[Pool, list[Query], list[Query], list[Query]]
"""A list, its examples, rows to test, and rows whose labels it lacks."""


def one_example_each(queries: Sequence[Query], size: int, seed: int) -> tuple[list[Query], list[Query], list[Query]]:
    """An example for each of `size` labels of neighbouring subjects; other questions' rows with those labels; and as
    many whose labels the list lacks."""
    drawer, spread = random.Random(seed), Counter(label for label, _ in {(q.gold, q.question_id) for q in queries})
    shuffled = drawer.sample(list(queries), len(queries))
    usable = sorted({q.gold: q for q in shuffled if spread[q.gold] > 1}.values(), key=lambda query: query.subject)
    start = drawer.randrange(max(1, len(usable) - size))
    examples = {example.gold: example for example in usable[start : start + size]}
    shown = {example.question_id for example in examples.values()}
    test = [query for query in queries if query.label in examples and query.question_id not in shown]
    return list(examples.values()), test, [query for query in shuffled if query.label not in examples][: len(test)]


def untuned_hits(encoder: Any, pool: Pool, examples: Sequence[Query], test: Sequence[Query]) -> list[np.ndarray]:
    """By names alone; and with whichever blend of name and example does best on the test rows, to be generous."""
    texts = map(raw_text, test), pool.names.values(), map(raw_text, examples)
    asked, names, known = (encoder.encode(list(part), normalize_embeddings=True) for part in texts)
    blends = ((1 - weight) * asked @ names.T + weight * asked @ known.T for weight in BASELINE_WEIGHTS)
    hits = [np.array(pool.ids)[scores.argmax(1)] == [query.label for query in test] for scores in blends]
    return [hits[0], max(hits, key=np.sum)]


def _drawn_from_competition(data: str | Path, folds: Sequence[int], size: int, draws: int) -> Iterator[Trial]:
    competition = load_competition(data)
    queries = [replace(q, construct="") for q in labelled(competition.queries) if q.fold in folds]
    for seed in range(draws):
        examples, test, outside = ([replace(q, subject="") for q in x] for x in one_example_each(queries, size, seed))
        yield Pool({x.gold: competition.pool.names[x.gold] for x in examples}), examples, test, outside


def _each_example_in_turn(folder: Path) -> Iterator[Trial]:
    pool = read_pool(folder / "misconceptions.csv")
    rows = labelled(read_queries(folder / "examples.csv", pool))
    by_label = [[row for row in rows if row.label == label] for label in pool.ids]
    if (fewest := min(map(len, by_label))) < 2:
        raise InputError(f"{folder}: each misconception needs two examples, one to show and one to test")
    for turn in range(fewest):
        examples = [group[turn] for group in by_label]
        shown = {example.question_id for example in examples}
        yield pool, examples, [row for row in rows if row.question_id not in shown], []


def run(
    data: str | Path = SAMPLE,
    folds: Sequence[int] = (0, 1),
    size: int = 55,
    draws: int = 8,
    encoder: str = SMALL_ENCODER,
    folder: str | Path | None = None,
) -> dict[str, Any]:
    """The ready model against the untuned `encoder`. Topics are hidden, as a teacher's file mostly has none.

    `folder` has a whole list, as misconceptions.csv and examples.csv, to use in place of lists drawn from `data`.
    """
    untuned = SentenceTransformer(resolve(encoder))
    trials = _each_example_in_turn(Path(folder)) if folder else _drawn_from_competition(data, folds, size, draws)
    hits: dict[str, list[bool]] = {}
    questions, strays = [], []
    for pool, examples, test, outside in trials:
        baselines = untuned_hits(untuned, pool, examples, test)
        for part, given, baseline in zip(("_by_name", ""), ([], examples), baselines, strict=True):
            model = load(misconceptions=pool, examples=given)
            findings = model.explain(test)
            hits.setdefault(f"ours{part}", []).extend(x.best.id == q.label for x, q in zip(findings, test, strict=True))
            hits.setdefault(f"baseline{part}", []).extend(baseline)
            hits.setdefault(f"false_no_fit{part}", []).extend(x.review is Review.NO_FIT for x in findings)
        strays += [finding.review is Review.NO_FIT for finding in model.explain(outside)]
        questions += [query.question_id for query in test]
    result: dict[str, Any] = {"unit": "top-1 accuracy", "misconceptions": len(pool), "rows": len(questions)}
    for side, right in hits.items():
        result |= {side: float(np.mean(right)), f"{side}_se": standard_error(np.array(right, float), questions)}
    ratio = result["ours"] / result["baseline"] if result["baseline"] else None
    return result | {"no_fit_noticed": float(np.mean(strays)) if strays else None, "ratio": ratio}
