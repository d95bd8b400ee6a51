"""Each language model that a run trained, beside its untrained self and its 4-bit form, on the validation fold."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from misstep.data.metrics import evaluate, paired_gain
from misstep.data.types import Candidates, Query, labelled, queries_of
from misstep.errors import InputError
from misstep.llm.models import load_model, load_tokenizer
from misstep.llm.packed import packed_logits
from misstep.llm.quantized import quantization_of
from misstep.llm.training.examples import reply_example, reply_loss
from misstep.model import artifacts
from misstep.model.corpus import Corpus, load_corpus
from misstep.model.predictor import Predictor
from misstep.model.quantizing import rank_agreement, shown_at_once
from misstep.ranking.cascade import rerank
from misstep.ranking.stages import RankerUse
from misstep.retrieval.encoder import Encoder
from misstep.retrieval.retriever import Retriever
from misstep.retrieval.texts import with_computed_thoughts
from misstep.store.run import Run
from misstep.store.trained import training_record
from misstep.synthesis.bank import read_bank
from misstep.synthesis.reasoners import reasoner_prompt


def run(run: str | Path, top: int = 8, rationales: int = 40, only: str | None = None) -> dict[str, Any]:
    """Rankers reorder the retriever's first `top`. A reasoner's loss is on `rationales` that it did not learn from.

    `only` names the one model to measure.
    """
    folder = Run(Path(run))
    corpus, candidates = load_corpus(folder), folder.load(artifacts.CANDIDATES)
    if corpus.split.full_fit:
        raise InputError(f"{run} was trained on its validation fold")
    queries, predictor = labelled(corpus.split.held_out), Predictor.in_training(folder, corpus)
    retrieved = [candidates[query.id] for query in queries]
    result: dict[str, Any] = {"retrieved": evaluate(queries, retrieved, corpus.split.seen)}

    def compared(untrained: Sequence[Candidates], trained: Sequence[Candidates]) -> dict[str, Any]:
        lists = {"untrained": untrained, "trained": trained}
        scores = {name: evaluate(queries, found, corpus.split.seen) for name, found in lists.items()}
        return scores | paired_gain(queries, untrained, trained)

    def retriever(encoder: Encoder) -> dict[str, Any]:
        untrained = Encoder(_start_of(encoder.path))
        untrained.reading = encoder.reading
        return compared(*(Retriever([one], corpus.pool).retrieve(queries) for one in (untrained, encoder)))

    def ranker(name: str, use: RankerUse) -> dict[str, Any]:
        shown = shown_at_once(folder, use, top)

        def ranked(**changes: Any) -> list[Candidates]:
            with predictor.ranker(use.model_copy(update=changes)) as form:
                return rerank(form, queries, retrieved, shown)

        found = compared(ranked(model=_start_of(folder.model(name)), in_run=False), trained := ranked())
        if small := folder.get(artifacts.QUANTIZED, {}).get(name):
            pair = trained, ranked(model=small)
            found["4-bit"] = rank_agreement(*pair, shown) | paired_gain(queries, *pair)
        return found

    def reasoner(path: Path) -> dict[str, Any]:
        rows = _new_rationales(corpus, rationales)
        return {"untrained_loss": _loss(_start_of(path), rows), "trained_loss": _loss(path, rows)}

    reasoners = [use.model for use in folder.get(artifacts.REASONERS, []) if use.in_run]
    measures: dict[str, Callable[[], dict[str, Any]]] = {
        **{name: partial(retriever, one) for name, one in predictor.encoders.items() if one.reading.decoder},
        **{name: partial(ranker, name, use) for name, use in _rankers(folder).items()},
        **{name: partial(reasoner, folder.model(name)) for name in reasoners},
    }
    if only and only not in measures:
        raise InputError(f"{run} has trained no language model named {only}")
    return result | {name: measures[name]() for name in ([only] if only else measures)}


def _start_of(model: Path) -> str:
    """Through any pre-training, back to the model that the run did not make."""
    start = training_record(model)["settings"]["model"]
    return _start_of(Path(start)) if training_record(start) else str(start)


def _rankers(run: Run) -> dict[str, RankerUse]:
    """Teachers are not in the cascade, so their settings come from their own folders."""
    found = {path.name: training_record(path).get("settings", {}) for path in sorted(run.model("").glob("[!.]*"))}
    pointwise = {
        name: RankerUse(kind="pointwise", model=name, demos=min(1, settings["max_demos"]))
        for name, settings in found.items()
        if "max_demos" in settings and not quantization_of(run.model(name))
    }
    return pointwise | run.get(artifacts.LISTWISE, {})


def _new_rationales(corpus: Corpus, count: int) -> list[Query]:
    taught = {query.question for query in corpus.synthetic}
    rows = [query for query in labelled(queries_of(read_bank())) if query.question not in taught]
    return with_computed_thoughts(random.Random(0).sample(rows, min(count, len(rows))))


@torch.inference_mode()
def _loss(path: str | Path, rows: Sequence[Query]) -> float | None:
    model, tokenizer = load_model(path).eval(), load_tokenizer(path)
    examples = [reply_example(tokenizer, [reasoner_prompt(row)], [row.rationale]) for row in rows]
    losses = [float(reply_loss(packed_logits(model, x.tree).cpu(), torch.from_numpy(x.targets))) for x in examples]
    return sum(losses) / len(losses) if losses else None
