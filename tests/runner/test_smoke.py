"""The smoke profile, through the command line, as a user runs it."""

import csv
import json
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from misstep.bench import run_benchmark
from misstep.cli import main
from misstep.errors import InputError
from misstep.resources import NOTEBOOKS, PROFILES, SAMPLE
from misstep.runner.cells import track_notebooks

COMMAND = [sys.executable, "-m", "misstep", "run", "--profile", "smoke"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke") / "run"
    subprocess.run([*COMMAND, "--out", folder], check=True, cwd=folder.parent)
    return folder


def outcomes(run):
    return json.loads((run / "run.json").read_text())["outcomes"]


def test_every_notebook_ran_and_drew_a_plot(run):
    for path in track_notebooks("eedi"):
        assert outcomes(run)[path.stem].startswith("ran")
        assert "image/png" in (run / "notebooks" / path.name).read_text()


def test_the_submission_has_25_different_ids_from_the_pool_for_each_wrong_answer(run, sample):
    rows, wanted = (
        list(csv.reader(path.open())) for path in (run / "submission.csv", SAMPLE / "sample_submission.csv")
    )
    assert [row[0] for row in rows] == [row[0] for row in wanted]
    assert all(len(set(ids.split()) & set(sample.pool.ids)) == len(ids.split()) == 25 for _, ids in rows[1:])


def test_the_metrics_cover_each_stage_for_seen_and_unseen_labels(run):
    metrics = json.loads((run / "metrics.json").read_text())
    assert len(metrics["stages"]) == 6
    assert metrics["rows"] == metrics["seen"]["rows"] + metrics["unseen"]["rows"]
    assert metrics["unseen"]["map25_se"] > 0


def test_the_run_holds_no_pickle(run):
    assert not [path for path in run.rglob("*") if path.suffix in {".pkl", ".pickle", ".pt", ".pth", ".bin", ".joblib"}]


def test_predict_gives_the_run_s_own_submission_after_the_folder_has_moved(run, tmp_path):
    moved = run.rename(tmp_path / "moved")
    try:
        assert main(["predict", str(SAMPLE / "test.csv"), "--run", str(moved), "--out", str(tmp_path / "s.csv")]) == 0
    finally:
        moved.rename(run)
    assert (tmp_path / "s.csv").read_text() == (run / "submission.csv").read_text()


def test_predict_refuses_a_run_whose_data_changed_after_it_was_fitted(run, tmp_path, capsys):
    copy = shutil.copytree(run, tmp_path / "copy")
    assert main(["run", "--profile", "smoke", "--out", str(copy), "--only", "00", "-p", "validation_fold", "1"]) == 0
    assert main(["predict", str(SAMPLE / "test.csv"), "--run", str(copy), "--out", str(tmp_path / "s.csv")]) == 2
    assert "changed after the cascade was fitted" in capsys.readouterr().err


def test_each_trained_language_model_is_set_beside_its_untrained_self(run):
    result = run_benchmark("trained-stages", run=run, top=4, rationales=6)
    for name in ("decoder", "teacher-a", "teacher-b", "small", "large", "listwise"):
        both = result[name]
        assert both["gain"] == pytest.approx(both["trained"]["all"]["map25"] - both["untrained"]["all"]["map25"])
        assert ("4-bit" in both) == (name in ("small", "large", "listwise"))
    assert not [name for name in result if name.endswith("-awq")]
    assert result["reasoner-tiny"]["trained_loss"] < result["reasoner-tiny"]["untrained_loss"]


def test_one_trained_model_can_be_measured_alone(run):
    result = run_benchmark("trained-stages", run=run, rationales=2, only="reasoner-tiny")
    assert list(result) == ["benchmark", "retrieved", "reasoner-tiny"]
    with pytest.raises(InputError, match="no language model named trees"):
        run_benchmark("trained-stages", run=run, only="trees")


def test_the_learning_benchmark_reports_the_run_s_own_retriever(run):
    result = run_benchmark("ranker-learning", run=run, model="tiny:qwen2", questions=4, top=4)
    metrics = json.loads((run / "metrics.json").read_text())
    assert result["retriever"] == pytest.approx(metrics["stages"]["retriever"]["all"]["map25"])
    assert result["gain"]["gain"] == pytest.approx(result["ours"] - result["baseline"])


def test_a_second_run_skips_everything(run):
    subprocess.run([*COMMAND, "--out", run], check=True, cwd=run.parent)
    assert set(outcomes(run).values()) == {"unchanged, skipped"}


def test_a_run_killed_during_training_ends_with_the_same_submission(tmp_path):
    light = {
        "leave_out": "[01, 02, 03, 04, 06, 07, 08]",
        "stages": "[]",
        "inner_folds": "0",
        "retrievers": "{e: {model: 'tiny:bert', epochs: 3, hard_negatives: 8, checkpoint_seconds: 0}}",
    }
    command = [*COMMAND, *(part for pair in light.items() for part in ("-p", *pair)), "--out"]
    subprocess.run([*command, tmp_path / "whole"], check=True)
    with psutil.Popen([*command, tmp_path / "killed"]) as process:
        while not list((tmp_path / "killed" / "models").glob(".checkpoint-*/latest")):
            assert process.poll() is None
            time.sleep(0.02)
        for member in [*process.children(recursive=True), process]:
            member.kill()
    assert not (tmp_path / "killed" / "models" / "e").exists()
    subprocess.run([*command, tmp_path / "killed"], check=True)
    assert (tmp_path / "killed" / "submission.csv").read_text() == (tmp_path / "whole" / "submission.csv").read_text()


def test_a_notebook_runs_alone_under_plain_papermill_and_runs_what_it_needs_first(tmp_path):
    papermill = [sys.executable, "-m", "papermill", NOTEBOOKS / "01_clustering.ipynb", tmp_path / "out.ipynb"]
    subprocess.run([*papermill, "-f", PROFILES / "smoke.yaml"], check=True, cwd=tmp_path)
    assert {path.stem for path in (tmp_path / "runs" / "smoke" / "records").iterdir()} == {"00_data", "01_clustering"}
