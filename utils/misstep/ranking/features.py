"""What the trees know about a query and a candidate: similarities of several kinds, and plain counts."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from misstep.data.metrics import Floats
from misstep.data.types import REAL, Candidates, Pool, Query, by_question
from misstep.errors import InputError
from misstep.ranking.calibration import softmax
from misstep.ranking.words import VIEWS, Counts, Wording, plain_words, term_counts
from misstep.retrieval.retriever import Retriever, blended
from misstep.retrieval.texts import blind

TEMPERATURE = 0.05
BEHIND = "_behind"
"""Ends the name of a feature's gap to the query's best candidate."""
COMPARED = ("question", "topic", "thought", "wrong", "correct")
Table = dict[str, Floats]
Feature = Callable[[Query, Candidates, Pool], Sequence[float]]
"""A feature of your own: a number for each candidate."""


class Features:
    """Computes only the features that are asked for, and sets up only what those need."""

    def __init__(
        self, retriever: Retriever, own: Mapping[str, Feature] | None = None, counts: Counts | None = None
    ) -> None:
        self.retriever, self.own, self.counts = retriever, dict(own or {}), counts or Counts()
        self.examples, self.wording = retriever.examples, cache(self._wording)
        if taken := [name for name in self.own if name in SCORES | FACTS or name.endswith(BEHIND)]:
            raise InputError(f"the feature name {taken[0]} is taken, or ends in {BEHIND}")

    def _wording(self, view: str) -> Wording:
        if view == "names":
            return Wording(self.counts.of(view, plain_words, list(self.retriever.pool.names.values())))
        return Wording(self.counts.of(view, VIEWS[view].terms, list(map(VIEWS[view].text, self.examples.queries))))

    @cached_property
    def is_real(self) -> np.ndarray:
        return np.array([example.source == REAL for example in self.examples.queries], bool)

    @cached_property
    def subjects(self) -> np.ndarray:
        return np.array([hash(example.subject) for example in self.examples.queries], int)

    @cached_property
    def focus(self) -> Floats:
        """Each example's cosine to its own name: low for a general misconception, which spans many topics."""
        vectors, names = self.retriever.example_vectors, self.retriever.matcher.name_vectors
        return np.concatenate([vectors[self.examples.of_label(place)] @ name for place, name in enumerate(names)])

    def table(
        self, queries: Sequence[Query], candidates: Sequence[Candidates], names: Collection[str] = ()
    ) -> Iterator[Table]:
        """For each query, each feature's value for each candidate: those in `names`, or all that trees train on."""
        names = names or [*SCORES, *(name + BEHIND for name in SCORES), *FACTS, *self.own]
        own = {name: partial(_own_feature, name, feature) for name, feature in self.own.items()}
        makers = RETIRED | SCORES | FACTS | own
        asked, matched = self.retriever.query_vectors(queries), self.retriever.matcher.query_vectors(queries)
        siblings = _siblings(queries) if any(name.removesuffix(BEHIND) in RETIRED for name in names) else {}
        if any(name.startswith("thought_name") for name in names):
            self.retriever.text_vectors([query.computed for query in queries])  # All at once, on every core.
        for row, query in enumerate(queries):
            rows = siblings.get(row, [row])
            case = Case(self, query, candidates[row], asked[rows], matched[rows])
            made = {name: makers[name](case) for name in {name.removesuffix(BEHIND) for name in names}}
            yield {
                name: np.asarray(made[name] if name in made else _behind(made[name.removesuffix(BEHIND)]), np.float32)
                for name in names
            }


class Case:
    """One query with its candidates and their examples.

    `asked` has vectors to compare with names, and `matched` with examples: the query's own, then any siblings'.
    """

    def __init__(
        self, features: Features, query: Query, candidates: Candidates, asked: Floats, matched: Floats
    ) -> None:
        self.features, self.retriever, self.query, self.candidates = features, features.retriever, query, candidates
        self.labels = np.array([self.retriever.pool.position[label] for label in candidates.labels])
        counts, starts = features.examples.counts[self.labels], features.examples.starts[self.labels]
        owner = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owner)) + (starts - np.cumsum(counts) + counts)[owner]
        shown = ~np.isin(places, features.examples.hidden_from(query, self.retriever.new_constructs))
        self.examples, self.owner = places[shown], owner[shown]
        self.counts, self.real = self.total(None), features.is_real[self.examples]
        self.by_name = asked @ self.retriever.name_vectors[self.labels].T
        self.by_example = matched @ self.retriever.example_vectors[self.examples].T
        self.nearest = self.best(self.by_example)
        self.blend = blended(self.by_name, self.nearest, 0.5)
        self._words: dict[tuple[str, str], Floats] = {}

    def best(self, values: Floats, where: Any = True) -> Floats:
        """From a value for each example to one for each candidate, as do `total` and `mean`."""
        result, filled = np.full((*values.shape[:-1], len(self.labels)), np.nan), self.counts > 0
        if filled.any():
            starts = (np.cumsum(self.counts) - self.counts)[filled]
            result[..., filled] = np.fmax.reduceat(np.where(where, values, np.nan), starts, axis=-1)
        return result

    def total(self, values: Any) -> Any:
        return np.bincount(self.owner, values, len(self.labels))

    def mean(self, values: Floats) -> Floats:
        return np.asarray(self.total(values) / np.where(self.counts, self.counts, np.nan))

    @cached_property
    def same_subject(self) -> np.ndarray:
        return np.asarray(self.features.subjects[self.examples] == hash(self.query.subject))

    @cached_property
    def retrieved(self) -> Floats:
        return blended(self.by_name[0], self.nearest[0], self.retriever.shortlist.example_weight)

    def words(self, view: str, against: str = "") -> Floats:
        """The overlap of one view of the query with the same view of each example, or with another, or the names."""
        if (view, against) not in self._words:
            counted = term_counts(VIEWS[view].terms, VIEWS[view].text(self.query))
            among = self.labels if against == "names" else self.examples
            self._words[view, against] = self.features.wording(against or view).similarity(counted, among)
        return self._words[view, against]


def _thought_name(case: Case) -> Floats:
    if not case.query.computed:
        return np.full(len(case.labels), np.nan)
    return np.asarray(case.retriever.name_vectors[case.labels] @ case.retriever.text_vectors([case.query.computed])[0])


def _slip_share(case: Case) -> Floats:
    """Of the candidates' examples that show this slip, the share that is this candidate's."""
    votes = case.total(case.words("slips") ** 2)
    return np.asarray(votes / (votes.sum() + 1))


def _neighbours(case: Case) -> Floats:
    """How like each name is to those of the likely candidates: one far from them all is seldom right."""
    names = case.retriever.name_vectors[case.labels]
    return np.asarray(names @ (softmax(case.retrieved / TEMPERATURE) @ names))


def _sibling_share(case: Case) -> Floats:
    """A misconception that explains a sibling better is less likely to explain this answer."""
    weights = softmax(case.blend / TEMPERATURE)
    return np.asarray(weights[0] / (weights.sum(0) + 1e-12))


SCORES: dict[str, Callable[[Case], Floats]] = {
    "retriever": lambda case: case.retrieved,
    "blend": lambda case: case.blend[0],
    "name": lambda case: case.by_name[0],
    "neighbours": _neighbours,
    "real_example": lambda case: case.best(case.by_example[0], case.real),
    "synthetic_example": lambda case: case.best(case.by_example[0], ~case.real),
    "mean_example": lambda case: case.mean(case.by_example[0]),
    "vote_example": lambda case: np.log(case.total(np.exp(case.by_example[0] / TEMPERATURE)) + 1),
    "thought_name": _thought_name,
    **{f"words_example_{v}": partial(lambda view, case: case.best(case.words(view)), v) for v in COMPARED},
    **{f"words_name_{v}": partial(Case.words, view=v, against="names") for v in COMPARED},
    "words_mean_thought": lambda case: case.mean(case.words("thought")),
    "words_vote_thought": lambda case: case.total(case.words("thought") ** 2),
    "words_rationale": lambda case: case.best(case.words("thought", "rationale")),
    "words_real_question": lambda case: case.best(case.words("question") + case.words("topic"), case.real),
    "words_all": lambda case: case.best(np.sum([case.words(view) for view in COMPARED], axis=0)),
    "words_thought_and_example": lambda case: case.best(case.words("thought") * case.by_example[0]),
    "slip_rate": lambda case: case.mean(case.words("slips")),
    "slip_share": _slip_share,
}
"""Higher is better in each, so each also comes as its gap to the best candidate."""
FACTS: dict[str, Callable[[Case], Floats]] = {
    "count_real": lambda case: case.total(case.real),
    "count_synthetic": lambda case: case.total(~case.real),
    "count_subject": lambda case: case.total(case.real & case.same_subject),
    "count_subject_share": lambda case: case.mean(case.same_subject),
    "focus": lambda case: case.mean(case.features.focus[case.examples]),
}
RETIRED: dict[str, Callable[[Case], Floats]] = {
    "question_mean": lambda case: case.blend.mean(0),
    "sibling_lead": lambda case: case.blend[0] - np.fmax.reduce(case.blend[1:], initial=np.nan),
    "sibling_share": _sibling_share,
}
"""These compare a question's wrong answers, and add nothing. No trees train on them, but stored ones read them."""


def _own_feature(name: str, feature: Feature, case: Case) -> Floats:
    values = np.asarray(feature(blind(case.query), case.candidates, case.retriever.pool), float)
    if values.shape != case.labels.shape:
        raise InputError(f"the feature {name} must give one number for each of the {len(case.labels)} candidates")
    return values


def _behind(values: Floats) -> Floats:
    return np.asarray(values - np.fmax.reduce(values))


def _siblings(queries: Sequence[Query]) -> dict[int, list[int]]:
    """For each row: itself, then a row for each other wrong answer to its question. Many pupils may give the same."""
    siblings: dict[int, list[int]] = {}
    for rows in by_question(queries):
        different = {queries[row].wrong: row for row in rows}
        siblings |= {
            row: [row, *(at for wrong, at in different.items() if wrong != queries[row].wrong)] for row in rows
        }
    return siblings
