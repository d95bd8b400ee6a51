"""`misstep build-ready`, on a corner of the bank and with a tiny encoder."""

import shutil

import pytest

from misstep.cli import main
from misstep.data.types import Pool
from misstep.model import artifacts, ready_training
from misstep.model.prediction import Prediction
from misstep.model.ready import load_ready
from misstep.model.ready_training import ReadyTraining, build_ready
from misstep.retrieval.settings import EncoderTraining
from misstep.store.run import Run

SMALL = ReadyTraining(encoder=EncoderTraining(model="tiny:bert", epochs=1), final_epochs=1, held_out=0.4, lists=20)


@pytest.fixture(scope="module")
def corner():
    shipped = load_ready()
    pool = Pool(dict(list(shipped.pool.names.items())[:40]))
    examples = [example for example in shipped.examples if example.label in pool.names][::2]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ready_training, "bank_examples", lambda: (pool, examples))
        yield pool, examples


@pytest.fixture(scope="module")
def built(corner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ready")
    build_ready(folder / "out", folder / "work", SMALL)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_built_model_loads_and_ranks_with_no_torch_weights(built, corner):
    pool, examples = corner
    model = load_ready(built / "out")
    assert model.pool.names == pool.names and model.recipe.calibration
    ranked = Prediction(model, examples[:5]).finish()
    assert [len(set(found.labels) & set(pool.ids)) for found in ranked] == [32] * 5
    assert not (built / "out/models/encoder/model.safetensors").exists()


def test_keeping_the_encoder_makes_only_the_rest_again(built, tmp_path):
    out = shutil.copytree(built / "out", tmp_path / "out")
    other = SMALL.model_copy(update={"final_epochs": 2, "caution": 2 * SMALL.caution})
    build_ready(out, built / "work", other, keep_encoder=True)
    assert contents(out / "models/encoder") == contents(built / "out/models/encoder")
    before, after = (Run(folder).load(artifacts.RECIPE).calibration for folder in (built / "out", out))
    assert after.temperature == pytest.approx(2 * before.temperature)


def test_a_folder_of_other_files_is_left_alone_and_an_empty_one_has_no_encoder_to_keep(tmp_path, capsys):
    assert main(["build-ready", "--out", str(tmp_path), "--keep-encoder"]) == 2
    assert "no encoder to keep" in capsys.readouterr().err
    (tmp_path / "marks.csv").write_text("mine")
    assert main(["build-ready", "--out", str(tmp_path)]) == 2
    assert "something other than a ready model" in capsys.readouterr().err
    assert list(contents(tmp_path).values()) == [b"mine"]
