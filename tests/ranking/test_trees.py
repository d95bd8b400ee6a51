import subprocess
import sys

import numpy as np
import pytest

from misstep.data.types import labelled
from misstep.errors import InputError
from misstep.ranking import words
from misstep.ranking.features import RETIRED, Features
from misstep.ranking.forest import Forest
from misstep.ranking.trees import TreeRanker, TreeTraining, fit_trees
from misstep.retrieval.encoder import Encoder
from misstep.retrieval.retriever import Retriever
from misstep.retrieval.shortlist import Shortlist
from rows import POOL, candidates, query

LIGHTGBM = """
import sys, lightgbm, numpy as np
rng = np.random.default_rng(0)
rows = rng.normal(size=(3000, 4)).round(1).astype(np.float32)
rows[rng.random(rows.shape) < [0.2, 0.2, 0, 0]] = np.nan
wanted = np.nan_to_num(rows, nan=2).prod(1)
settings = {"num_leaves": int(sys.argv[1]), "verbosity": -1, "min_data_in_leaf": 5}
model = lightgbm.train(settings, lightgbm.Dataset(rows, wanted), 9)
rows[rng.random(rows.shape) < 0.1] = np.nan
model.save_model("model.txt")
np.savez("rows", rows=rows, scores=model.predict(rows, raw_score=True))
"""


@pytest.mark.parametrize("leaves", [8, 64, 70])
def test_the_forest_gives_lightgbm_s_scores(leaves, tmp_path):
    subprocess.run([sys.executable, "-c", LIGHTGBM, str(leaves)], cwd=tmp_path, check=True)
    given = np.load(tmp_path / "rows.npz")
    np.testing.assert_allclose(
        Forest((tmp_path / "model.txt").read_text()).predict(given["rows"]), given["scores"], atol=1e-9
    )


@pytest.fixture(scope="module")
def retriever(sample):
    return Retriever([Encoder("tiny:bert")], sample.pool, labelled(sample.queries)[:60], Shortlist(example_weight=0.6))


def test_trees_start_from_the_retriever_s_own_scores(retriever, sample):
    asked = sample.queries[-3:]
    found = retriever.retrieve(asked)
    for table, each in zip(Features(retriever).table(asked, found), found, strict=True):
        np.testing.assert_allclose(table[TreeTraining().start], np.array(each.scores) - each.scores[0], atol=1e-5)


def test_trees_learn_a_feature_of_your_own_and_keep_it_with_no_lightgbm_and_no_counting(
    retriever, tmp_path, monkeypatch
):
    def clue(asked, found, pool):
        assert asked.label is None
        return [label == asked.wrong for label in found.labels]

    labels = retriever.pool.ids[:6]
    rows = [query(f"{number}_A", labels[number % 6], wrong=labels[number % 6]) for number in range(120)]
    shown, features = [candidates(*labels)] * len(rows), Features(retriever, {"clue": clue})
    by_id = (dict(zip((row.id for row in rows), x, strict=True)) for x in (features.table(rows, shown), shown))
    TreeRanker(fit_trees(rows, *by_id, TreeTraining(rounds=60, learning_rate=0.3)), features).save(tmp_path / "trees")
    monkeypatch.setattr(words, "term_counts", None)
    loaded = TreeRanker.load(tmp_path / "trees", retriever)
    assert [scores.argmax() for scores in loaded.score(rows[:6], shown[:6])] == list(range(6))
    assert "clue" in loaded.trees.feature_shares(1) and "lightgbm" not in sys.modules


def test_a_feature_with_the_wrong_length_is_named(retriever):
    with pytest.raises(InputError, match="the feature short must give one number"):
        next(Features(retriever, {"short": lambda *_: [1]}).table([query()], retriever.retrieve([query()])))


def test_a_slip_points_to_the_label_whose_examples_show_it():
    slips = {"1": "adds 3 instead", "2": "halves it; or adds 9 instead", "3": "swaps the digits"}
    examples = [query(f"{label}_A", label, computed=slip) for label, slip in slips.items()]
    features = Features(Retriever([Encoder("tiny:bert")], POOL, examples))
    [table] = features.table([query("9_A", computed="adds 12 instead")], [candidates(1, 2, 3)])
    assert (
        table["slip_rate"][0] == pytest.approx(1)
        and table["slip_rate"][0] > table["slip_rate"][1] > table["slip_rate"][2] == 0
    )


def test_the_subject_s_share_counts_synthetic_examples_too():
    subjects = {"1_A": ("1", "Surds"), "2_A": ("1", "Angles"), "3_A": ("2", "Surds"), "4_A": ("3", "Angles")}
    examples = [query(id_, label, subject=subject, source="bank") for id_, (label, subject) in subjects.items()]
    features = Features(Retriever([Encoder("tiny:bert")], POOL, examples))
    [table] = features.table([query("9_A", subject="Surds")], [candidates(1, 2, 3, 4)])
    np.testing.assert_equal(table["count_subject_share"], [0.5, 1, 0, np.nan])
    assert not table["count_subject"].any()


def test_a_name_like_the_likely_candidates_has_more_neighbours(monkeypatch):
    retriever = Retriever([Encoder("tiny:bert")], POOL)
    retriever.name_vectors = np.array([[0.8, 0.6, 0], [0.3, 0.954, 0], [0.3, 0, 0.954]], np.float32)
    monkeypatch.setattr(retriever, "query_vectors", lambda _: np.array([[1, 0, 0]], np.float32))
    [table] = Features(retriever).table([query()], [candidates(0, 1, 2)], ["name", "neighbours"])
    assert table["name"][1] == table["name"][2]
    np.testing.assert_allclose(table["neighbours"], [1, 0.812, 0.24], atol=1e-3)


def test_new_trees_see_an_answer_the_same_whichever_others_come_with_it(retriever, sample):
    asked = [row for row in sample.queries if row.question_id == sample.queries[-1].question_id]
    features, found = Features(retriever), retriever.retrieve(asked)
    alone, together = next(features.table(asked[:1], found)), next(features.table(asked, found))
    assert len(asked) > 1
    for name, values in alone.items():
        np.testing.assert_allclose(together[name], values, atol=1e-4, err_msg=name)


def test_for_stored_trees_a_wrong_answer_that_many_pupils_gave_is_not_its_own_rival():
    features, first, other = Features(Retriever([Encoder("tiny:bert")], POOL)), query("1_A"), query("1_B")
    once, thrice = (
        next(features.table(rows, [candidates(0, 1)] * len(rows), RETIRED))
        for rows in ([first, other], [first] * 3 + [other])
    )
    assert not np.isnan(once["sibling_lead"]).any()
    np.testing.assert_equal(once, thrice)
