"""What each input of the retriever and of the trees adds on the validation fold, with no model trained again."""

from dataclasses import replace

import numpy as np

from misstep.data.metrics import paired_gain
from misstep.data.types import REAL, Candidates, labelled
from misstep.model.evaluation import Validation
from misstep.ranking.features import Table
from misstep.ranking.trees import TreeRanker

Gains = dict[str, dict[str, float]]
FAMILIES = {
    "shared words": ("words_",),
    "slips": ("slip_",),
    "counts of examples": ("count_", "focus"),
    "neighbouring names": ("neighbours",),
}
"""How the names of each family's features start."""


def light_ablations(validation: Validation) -> Gains:
    """The paired gain of each part that changes any order."""
    gains = _of_retriever(validation)
    for name, use in validation.predictor.recipe.rankers.items():
        if use.kind == "trees":
            with validation.predictor.ranker(use) as ranker:
                assert isinstance(ranker, TreeRanker)
                gains |= {f"{name}: {family}": gain for family, gain in _of_trees(validation, ranker).items()}
    return {part: gain for part, gain in gains.items() if any(gain.values())}


def _of_retriever(validation: Validation) -> Gains:
    whole, queries = validation.predictor.retriever, validation.queries
    real = [example for example in whole.labelled if example.source == REAL]
    lacking = {
        "computed thought": whole.retrieve([replace(query, computed="") for query in queries]),
        "nearest examples": replace(whole, labelled=[]).retrieve(queries),
        "synthetic examples": replace(whole, labelled=real).retrieve(queries),
    }
    return {part: paired_gain(queries, found, validation.after["retriever"]) for part, found in lacking.items()}


def _of_trees(validation: Validation, ranker: TreeRanker) -> Gains:
    """A family is taken away by dealing its values out among a query's candidates at random."""
    queries, retrieved, dealer = validation.queries, validation.after["retriever"], np.random.default_rng(0)
    tables = ranker.features.table(queries, retrieved, ranker.needed)
    rows = [(found, table) for query, found, table in zip(queries, retrieved, tables, strict=True) if query.label]

    def ordered(found: Candidates, table: Table, names: set[str]) -> Candidates:
        dealt = dealer.permutation(len(found.labels))
        changed = {name: table[name][dealt] for name in names & ranker.needed}
        return Candidates.ranked(found.labels, ranker.trees.scores(table | changed))

    whole = [ordered(*row, set()) for row in rows]
    families = {family: {x for x in ranker.needed if x.startswith(starts)} for family, starts in FAMILIES.items()}
    return {
        family: paired_gain(labelled(queries), [ordered(*row, names) for row in rows], whole)
        for family, names in (families | {name: {name} for name in ranker.features.own}).items()
    }
