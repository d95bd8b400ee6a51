"""How the ready model is made: from the catalogue and the bank, with none of the competition's text or labels."""

import random
import shutil
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.data.types import Pool, Query, labelled, queries_of
from misstep.errors import InputError
from misstep.files import replacing
from misstep.maths import plain
from misstep.model import artifacts
from misstep.model.catalogue import catalogue_ids, other_wordings, read_catalogue
from misstep.model.own_list import SHORTLIST
from misstep.model.ready import BORROWING, EXAMPLES, save_examples
from misstep.model.recipe import Recipe
from misstep.ranking.borrowing import BorrowingRanker, fit_weights
from misstep.ranking.calibration import fit_calibration
from misstep.ranking.cascade import rerank
from misstep.ranking.features import Features, Table
from misstep.ranking.stages import Calibration, RankerUse, Stage
from misstep.ranking.trees import TreeRanker, Trees, TreeTraining, fit_trees
from misstep.retrieval.encoder import VECTORS, Encoder
from misstep.retrieval.export import WEIGHTS
from misstep.retrieval.retriever import Retriever
from misstep.retrieval.settings import EncoderTraining
from misstep.retrieval.shortlist import Retrieval, Shortlist
from misstep.retrieval.texts import text_key, with_computed_thoughts
from misstep.retrieval.training import train_encoder
from misstep.settings import Settings
from misstep.store.run import Run
from misstep.store.trained import identity, rename_job
from misstep.synthesis.bank import read_bank

RETRIEVAL = Retrieval(encoders=["encoder"], shortlist=Shortlist(keep=32, extra=0, example_weight=0.5))


class ReadyTraining(Settings):
    encoder: EncoderTraining = EncoderTraining(epochs=5, batch_size=128, learning_rate=3e-4, hard_negatives=64)
    final_epochs: int = 2
    without_topic: float = 0.4
    """The share of training queries that lose their topic, as teachers' own files mostly have none."""
    without_thought: float = 0.15
    trees: TreeTraining = TreeTraining(
        rounds=150, without=["real", "count", "question", "topic", "words_all", "rationale", "neighbours"]
    )
    held_out: float = 0.12
    """Of the questions, and of the misconceptions, those that the trial encoder never sees."""
    caution: float = 1.15
    """Multiplies the calibration's temperature, as real questions are harder than the bank's."""
    lists: int = 400
    """Made-up users' lists to fit the borrowing on."""


def bank_examples() -> tuple[Pool, list[Query]]:
    """The catalogue, and the bank's wrong answers under its ids."""
    ids, pool = catalogue_ids(), Pool({id_: entry.name for id_, entry in read_catalogue().items()})
    rows = [replace(query, label=ids[query.gold], rationale="") for query in labelled(queries_of(read_bank()))]
    return pool, with_computed_thoughts(rows)


def train_ready_encoder(
    pool: Pool, examples: Sequence[Query], settings: ReadyTraining, out: Path, refresh: Sequence[Query] = ()
) -> Encoder:
    """Each epoch has all the `examples`, and half as many drawn from `refresh`, which the encoder must not forget."""
    drawer, others = random.Random(settings.encoder.seed), other_wordings()
    wordings = {
        label: [plain(x) for other in others[label] for x in (name, other)] for label, name in pool.names.items()
    }
    drawn = (
        [*examples, *drawer.sample(refresh, min(len(refresh), len(examples) // 2))]
        for _ in range(settings.encoder.epochs)
    )
    epochs = [[_varied(example, settings, drawer) for example in rows] for rows in drawn]
    train_encoder(epochs, pool, settings.encoder, out, wordings=wordings)
    return Encoder(out)


def _varied(query: Query, settings: ReadyTraining, drawer: random.Random) -> Query:
    if drawer.random() < settings.without_topic:
        query = replace(query, subject="", construct="")
    return replace(query, computed="") if drawer.random() < settings.without_thought else query


def _left_out(id_: str | None, settings: ReadyTraining) -> bool:
    return text_key(str(id_)) % 1000 < 1000 * settings.held_out


def build_ready(out: Path, work: Path, settings: ReadyTraining, keep_encoder: bool = False) -> dict[str, Any]:
    """A trial encoder leaves some of the bank out, to fit all else on. The final one goes on with the rest.

    With `keep_encoder`, the final one is that which `out` has.
    """
    if out.exists() and any(path.name != "README.md" for path in out.iterdir()) and not (out / EXAMPLES).is_file():
        raise InputError(f"{out}: this holds something other than a ready model; choose a new folder")
    if keep_encoder and not (out / EXAMPLES).is_file():
        raise InputError(f"{out}: there is no ready model here, so no encoder to keep")
    kept = Encoder(Run(out).checked_model("encoder")) if keep_encoder else None  # Damage shows before the training.
    pool, examples = bank_examples()
    strangers = {label for label in pool.ids if _left_out(label, settings)}
    known = [example for example in examples if not _left_out(example.question_id, settings)]
    first = dict.fromkeys(example for example in known if example.label not in strangers)
    trial = train_ready_encoder(pool, list(first), settings, work / "trial")
    rest = [example for example in examples if example not in first]
    final = kept or train_ready_encoder(pool, rest, _going_on(trial, settings), work / "final", refresh=list(first))

    drawer, retriever = random.Random(0), Retriever([trial], pool, known, RETRIEVAL.shortlist)
    asked = [_varied(x, settings, drawer) for x in examples if _left_out(x.question_id, settings)]
    fitting, checking = ([x for x in asked if text_key(x.question_id, "half") % 2 == half] for half in (0, 1))
    features = Features(retriever)
    ids, found = [query.id for query in fitting], retriever.retrieve(fitting)
    tables = dict(zip(ids, features.table(fitting, found), strict=True))
    trees = fit_trees(fitting, tables, dict(zip(ids, found, strict=True)), settings.trees)
    recipe = Recipe(
        retrieval=RETRIEVAL,
        rankers={"trees": RankerUse(kind="trees", model="trees")},
        stages=[Stage(ranker="trees", top=RETRIEVAL.shortlist.keep)],
        calibration=_calibrated(trees, retriever, checking, settings.caution),
    )
    borrowing = _fit_borrowing(retriever, [_varied(x, settings, drawer) for x in examples], strangers, settings)

    run, whole = Run(out), Retriever([final], pool, examples, RETRIEVAL.shortlist)
    TreeRanker(trees, Features(whole)).save(run.model("trees"))
    whole.save_vectors()
    if not keep_encoder:
        with replacing(run.model("encoder")) as draft:
            shutil.copytree(final.path, draft, ignore=shutil.ignore_patterns(WEIGHTS, VECTORS))
            rename_job(draft, identity(final.path))
            shutil.copy(final.path / VECTORS, draft)
    run.save(artifacts.POOL, pool)
    run.save(artifacts.RECIPE, recipe)
    run.save(BORROWING, borrowing)
    save_examples(examples, out)
    return {"misconceptions": len(pool), "examples": len(examples), "calibration_rows": len(checking)}


def _going_on(trial: Encoder, settings: ReadyTraining) -> ReadyTraining:
    rate = settings.encoder.learning_rate / 2
    changes = {"model": str(trial.path), "epochs": settings.final_epochs, "learning_rate": rate}
    return settings.model_copy(update={"encoder": settings.encoder.model_copy(update=changes)})


def _calibrated(trees: Trees, retriever: Retriever, queries: Sequence[Query], caution: float) -> Calibration:
    """Real questions lie further from the bank than its own do, so a quarter of these get one example of each label."""
    sparse = replace(retriever, labelled=list({example.label: example for example in retriever.labelled}.values()))
    parts = (sparse, queries[::4]), (retriever, [query for row, query in enumerate(queries) if row % 4])
    ranked = (rerank(TreeRanker(trees, Features(known)), part, known.retrieve(part)) for known, part in parts)
    fitted = fit_calibration([query for _, part in parts for query in part], [x for part in ranked for x in part])
    return fitted.model_copy(update={"temperature": fitted.temperature * caution})


def _fit_borrowing(
    retriever: Retriever, rows: Sequence[Query], strangers: Collection[str], settings: ReadyTraining
) -> dict[str, float]:
    """On lists of misconceptions that the encoder never trained on, under other wordings and with few examples.

    Half of them have an entry to borrow from. The shorter a list, the more answers have a misconception that it lacks.
    """
    drawer, wordings, foreign = random.Random(0), other_wordings(), sorted(strangers)
    unknown = set(foreign[::2])
    lender = replace(retriever, pool=Pool({x: name for x, name in retriever.pool.names.items() if x not in unknown}))
    rows = [row for row in rows if row.label in strangers and _left_out(row.question_id, settings)]
    tables: list[Table] = []
    truths: list[int | None] = []
    for _ in range(settings.lists):
        size = min(len(foreign) // 2, round(2 ** drawer.uniform(0, 7)))
        start = drawer.randrange(max(1, len(foreign) - 2 * size - 8))
        near = drawer.choice([foreign, foreign[start : start + 2 * size + 8]])  # The catalogue is in order of topic.
        listed = drawer.sample(near, size)
        pool = Pool({label: drawer.choice([retriever.pool.names[label], *wordings[label]]) for label in listed})
        share, spare = drawer.choice([0, 0.5, 1]), drawer.sample(rows, len(rows))
        shown = [
            row for row in {row.label: row for row in spare}.values() if row.label in listed and drawer.random() < share
        ]
        inside = [row for row in spare if row.label in listed and row not in shown][:24]
        asked = (
            inside
            + [row for row in spare if row.label in near and row.label not in listed][
                : round(len(inside) * (0.1 + 2 / size))
            ]
        )
        if asked:
            own = Retriever(retriever.encoders, pool, shown, SHORTLIST)
            found = own.retrieve(asked)
            tables += BorrowingRanker(own, lender, {}).tables(asked, found)
            truths += [c.labels.index(q.gold) if q.label in listed else None for q, c in zip(asked, found, strict=True)]
    return fit_weights(tables, truths)
