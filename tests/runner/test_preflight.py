import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from misstep.errors import InputError
from misstep.llm.architectures import PUBLISHED
from misstep.llm.engine import VLLM_PYTHON
from misstep.runner import preflight
from misstep.runner.profiles import Plan, make_plan

QWEN = "Qwen/Qwen2.5-{}B"


@pytest.fixture
def missing(monkeypatch, tmp_path):
    """What a made-up machine with no network lacks for some parameters. Its memory and disk are in GB."""
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def check(parameters, gpus=(), disk=1e4, memory=1e3, absent=()):
        monkeypatch.setattr(preflight, "gpu_memory", lambda: [size * 1e9 for size in gpus])
        monkeypatch.setattr(preflight, "find_spec", lambda name: None if name in absent else name)
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=disk * 1e9))
        monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=memory * 1e9))
        try:
            preflight.check_machine(Plan("mine", "eedi", {"00": parameters}, []), tmp_path / "run")
        except InputError as error:
            return str(error).split("\n- ")[1:]
        return []

    return check


@pytest.fixture
def hub(missing, monkeypatch):
    """A loopback hub. A model's name says how it answers."""
    asked, config = [], json.dumps(vars(PUBLISHED[QWEN.format(7)])).encode()
    answers = {"gated": (401, "GatedRepo"), "typo": (404, "RepoNotFound"), "down": (500, ""), "open": (200, "")}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(model := self.path.split("/")[2])
            status, code = answers.get(model, (404, ""))
            self.send_response(status)
            headers = {"X-Error-Code": code, "X-Repo-Commit": "0" * 40, "ETag": "1", "Content-Length": len(config)}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(config)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in {"HF_HUB_OFFLINE": False, "ENDPOINT": url, "HUGGINGFACE_CO_URL_TEMPLATE": template}.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        yield asked
        server.shutdown()


def test_everything_that_is_missing_is_said_at_once(missing):
    parameters = {
        "download": True,
        "question_writer": {"model": "claude", "engine": "anthropic"},
        "listwise": {"model": QWEN.format(72), "qlora": True, "gradient_checkpointing": True, "processes": 8},
        "listwise_use": {"engine": "vllm", "options": {"tensor_parallel_size": 4}},
        "quantization": {},
        "scan_ray": {"workers": 2},
    }
    found = missing(parameters, gpus=[16, 16], disk=50, memory=30, absent=preflight.EXTRAS)
    starts = [
        *(f"the package {name}" for name in ("anthropic", "bitsandbytes", "vllm", "awq", "ray")),
        *("ANTHROPIC_API_KEY", "Kaggle credentials", "8 GPUs of", "1 GPU of", "4 GPUs of", "145 GB of main memory"),
    ]
    assert [line[: len(start)] for line, start in zip(found, starts, strict=False)] == starts
    assert "GB of disk" in found[-1]
    preflight.os.environ |= {"ANTHROPIC_API_KEY": "made-up", "KAGGLE_API_TOKEN": "made-up"}
    assert missing(parameters, gpus=[80] * 8) == []


@pytest.mark.parametrize(
    ("settings", "gpus", "fits"),
    [
        ({}, [40] * 4, False),
        ({}, [120], True),
        ({"gradient_checkpointing": False}, [120], False),
        ({"processes": 4}, [48] * 4, False),
        ({"processes": 4, "fsdp": True}, [48] * 4, True),
        ({"processes": 8, "fsdp": True}, [48] * 4, False),
        ({"processes": 8, "fsdp": True, "launch": ["--num_machines", "2"]}, [48] * 4, True),
        ({"qlora": True}, [48] * 4, True),
        ({"lora_rank": 0}, [80] * 8, False),
    ],
)
def test_training_memory_follows_the_way_of_training(missing, settings, gpus, fits):
    student = {"model": QWEN.format(32), "gradient_checkpointing": True, **settings}
    assert (missing({"students": {"large": student}}, gpus) == []) == fits


def test_the_prms_checkpoints_count_as_disk_and_main_memory(missing):
    parameters = {"prm_training": make_plan("winner", "scan").parameters["prm_training"]}
    memory, disk = missing(parameters, [80] * 8, disk=200, memory=100)
    assert memory.startswith("122 GB of main memory")
    assert disk.startswith("289 GB of disk"), "the download, the trained model, and one checkpoint beside the next"


def test_small_hosted_and_served_models_need_nothing(missing):
    served = {"model": QWEN.format(72), "engine": "openai", "options": {"base_url": "http://127.0.0.1:8000/v1"}}
    small = {"a": {"model": QWEN.format(0.5), "processes": 2}, "b": {"model": "org/unknown"}}
    assert missing({"question_judge": served, "students": small, "scan_ray": None}, absent=["ray"]) == []


def test_the_gpu_profile_needs_one_card_of_16_gb(missing):
    parameters = make_plan("gpu").parameters
    assert missing(parameters, [15.8], disk=57, memory=12) == []
    assert missing(parameters)[0].startswith("a GPU, for Qwen/")


def test_a_short_trial_of_a_middling_model_needs_no_gpu(missing):
    def listwise(size, **more):
        return missing({"listwise": {"model": QWEN.format(size), **more}})

    assert listwise(1.5, questions=320) == []
    assert listwise(1.5) == listwise(1.5, questions=320, epochs=2) == [f"a GPU, for {QWEN.format(1.5)}; it has none"]
    assert listwise(7, questions=10) == [f"a GPU, for {QWEN.format(7)}; it has none"]


def test_vllm_needs_a_gpu_whatever_the_model_and_may_have_its_own_python(missing):
    parameters = {"prm_engine": {"engine": "vllm"}}
    assert missing(parameters) == ["a GPU, for vLLM; it has none"]
    preflight.os.environ[VLLM_PYTHON] = sys.executable
    assert missing(parameters, [16], absent=["vllm"]) == []
    preflight.os.environ[VLLM_PYTHON] = "no/such/python"
    assert missing(parameters, [16]) == [f"the Python no/such/python, which {VLLM_PYTHON} names"]


def test_a_gated_or_mistyped_model_is_found_before_the_run_and_any_other_is_sized(missing, hub):
    parameters = {"scan_generators": {name: {"model": f"org/{name}"} for name in ("gated", "typo", "down", "open")}}
    parameters["question_judge"] = {"model": "org/served", "engine": "openai", "options": {"base_url": "http://x"}}
    gated, typo, gpu = missing(parameters)
    assert gated.startswith("access to the gated model org/gated") and "HF_TOKEN" in gated
    assert typo.startswith("the model org/typo") and gpu.startswith("a GPU, for org/open")
    hub.clear()
    missing(parameters)
    assert sorted(set(hub) & {"gated", "open", "served"}) == ["gated"]


def test_what_is_already_downloaded_needs_no_room(missing, tmp_path):
    parameters = {"question_writer": {"model": QWEN.format(0.5)}, "download": True, "data_dir": str(tmp_path)}
    assert len(missing(parameters, disk=0)) == 2
    (folder := tmp_path / "cache/models--Qwen--Qwen2.5-0.5B").mkdir(parents=True)
    with (folder / "blob").open("wb") as sparse:
        sparse.truncate(10**9)
    (tmp_path / "train.csv").touch()
    assert missing(parameters, disk=0) == []


def test_the_laptop_profile_passes_without_importing_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    code = (
        "import pathlib, sys; from misstep.runner import cells, preflight, profiles;"
        "[preflight.check_machine(profiles.make_plan('cpu', track), pathlib.Path('run')) for track in cells.TRACKS];"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
