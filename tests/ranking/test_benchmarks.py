"""Both sides of each benchmark do the same work. Their speed is for `misstep bench` to say."""

import json

import pytest

from misstep.bench import run_benchmark
from misstep.bench.new_list import one_example_each
from misstep.cli import main
from misstep.data.types import labelled
from misstep.errors import InputError
from misstep.model import artifacts
from misstep.resources import NOTEBOOKS
from misstep.runner.execution import execute
from misstep.store.run import Run

TINY = {"model": "tiny:qwen2", "encoder": "tiny:bert", "precision": "float32", "questions": 1}


def test_pointwise():
    result = run_benchmark("pointwise", candidates=6, repeats=2, **TINY)
    assert result["largest_score_gap"] < 1e-4
    assert result["examples_a_candidate"] > 0
    assert result["ours_tokens_a_query"] < result["baseline_tokens_a_query"] < 2 * result["ours_tokens_a_query"]
    assert result["ratio_low"] <= result["ratio"] <= result["ratio_high"]


def test_ranker_training():
    result = run_benchmark("ranker-training", negatives=3, **TINY | {"questions": 2})
    assert result["ours_losses"] == pytest.approx(result["baseline_losses"], abs=1e-4)


def test_cascade():
    result = run_benchmark("cascade", repeats=1, max_lost=0.2, **TINY)
    assert result["ours_timed_candidates"] < 32 <= result["baseline_timed_candidates"]
    assert result["ours_tokens_a_query"] < result["baseline_tokens_a_query"]
    assert result["more_lost"] == result["lost"] - result["published_lost"] > 0


def test_retriever_training_ends_with_a_line_of_json(capsys):
    assert main(["bench", "retriever-training", "-p", "model", "tiny:bert", "-p", "rows", "16"]) == 0
    result = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert result["ratio"] == pytest.approx(result["ours"] / result["baseline"])
    assert result["ours_quality"]["all"]["rows"] == result["baseline_quality"]["all"]["rows"]


def test_the_new_list_has_one_example_each_and_never_tests_on_an_example_s_question(sample):
    examples, test, outside = one_example_each(labelled(sample.queries), 10, seed=0)
    assert outside and not {query.label for query in outside} & {example.label for example in examples}
    assert len({example.label for example in examples}) == len(examples)
    assert {query.label for query in test} <= {example.label for example in examples}
    assert test and not {query.question_id for query in test} & {example.question_id for example in examples}


def test_a_whole_list_is_tested_with_each_of_its_examples_in_turn(tmp_path):
    names = ["MisconceptionId,MisconceptionName", "F,Adds the tops and the bottoms", "P,Multiplies base by power"]
    rows = ["Question,Correct Answer,Incorrect Answer,MisconceptionId", "1/2 + 1/3,5/6,2/5,F", "1/4 + 2/3,11/12,3/7,F"]
    rows += ["Work out 4^3,64,12,P", "Work out 5^2,25,10,P"]
    (tmp_path / "misconceptions.csv").write_text("\n".join(names))
    (tmp_path / "examples.csv").write_text("\n".join(rows))
    result = run_benchmark("new-list", folder=tmp_path, encoder="tiny:bert")
    assert (result["misconceptions"], result["rows"], result["ours"]) == (2, 4, 1)
    (tmp_path / "examples.csv").write_text("\n".join(rows[:-1]))
    with pytest.raises(InputError, match="needs two examples"):
        run_benchmark("new-list", folder=tmp_path, encoder="tiny:bert")


def test_the_benchmarks_notebook_stores_each_ratio(tmp_path):
    given = {"run_dir": str(tmp_path), "benchmarks": {"pointwise": {"candidates": 4, "repeats": 1, **TINY}}}
    execute(NOTEBOOKS / "90_benchmarks.ipynb", tmp_path / "out.ipynb", given)
    [result] = Run(tmp_path).load(artifacts.BENCHMARKS).values()
    assert result["ratio"] == pytest.approx(result["ours"] / result["baseline"])
