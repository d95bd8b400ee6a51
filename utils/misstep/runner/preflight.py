"""Whether this machine can run a plan, found out before anything runs.

Memory and disk are those that `misstep bench footprint` gives.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HTTPError, RepositoryNotFoundError

from misstep.errors import InputError
from misstep.llm.architectures import is_hub_name
from misstep.llm.engine import HOSTED, VLLM_PYTHON
from misstep.llm.engines.hosted_apis import VENDOR_KEYS
from misstep.llm.footprint import FOUR_BIT, HALF, Job, TrainingJob, reserved
from misstep.runner.profiles import Plan
from misstep.runner.workload import Workload

GB = 1e9
CPU_TRAINS, CPU_RUNS = 1e9, 4e9
"""The most weights that are worth starting on with no GPU."""
CPU_TRIAL = 500
"""So few training steps are only a trial: about an hour on one core, for a model of 1.7B."""
EXTRAS = {
    "vllm": "vllm",
    "anthropic": "hosted",
    "openai": "hosted",
    "bitsandbytes": "qlora",
    "awq": "autoawq",
    "llmcompressor": "llmcompressor",
    "ray": "ray",
}
"""The extra that installs each package."""


def check_machine(plan: Plan, run: Path) -> None:
    """Raise one InputError that lists all that is missing."""
    parameters = plan.parameters
    closed = list(_closed_models(parameters))  # First, as it fetches the configs that give the models' sizes.
    jobs = Workload(parameters).jobs()
    missing = [
        *_packages(parameters),
        *_keys(parameters, run),
        *closed,
        *_gpus(parameters, jobs),
        *_main_memory(jobs),
        *_disk(jobs, run),
    ]
    if missing:
        raise InputError(f"this machine cannot run profile {plan.profile}:" + "".join(f"\n- {x}" for x in missing))


def _mappings(value: Any, place: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Every mapping within the parameters, with its dotted name."""
    if isinstance(value, Mapping):
        yield place, value
    inner = value.items() if isinstance(value, Mapping) else enumerate(value) if isinstance(value, list) else ()
    for key, part in inner:
        yield from _mappings(part, f"{place}.{key}".lstrip("."))


def _options(use: Mapping[str, Any]) -> Mapping[str, Any]:
    """An engine's options stand beside its name, or under `options`."""
    return use["options"] if isinstance(use.get("options"), Mapping) else use


def _closed_models(parameters: Mapping[str, Any]) -> Iterator[str]:
    """The hub is asked only about models that the run would download anyway."""
    named = [found.get("model") for _, found in _mappings(parameters) if found.get("engine") not in HOSTED]
    named = [name for name in dict.fromkeys([*named, parameters.get("cluster_encoder")]) if is_hub_name(str(name))]
    with ThreadPoolExecutor() as threads:
        yield from filter(None, threads.map(_refusal, map(str, named)))


def _refusal(model: str) -> str | None:
    if try_to_load_from_cache(model, "config.json"):
        return None
    with suppress(OSError, HTTPError):  # With no answer from the hub, nothing is known.
        try:
            get_hf_file_metadata(hf_hub_url(model, "config.json"), timeout=5)  # Unlike a download, it tries once.
        except GatedRepoError:
            return f"access to the gated model {model}: accept its terms on its Hugging Face page, and set HF_TOKEN"
        except RepositoryNotFoundError:
            return f"the model {model}: there is no such folder, and Hugging Face shows you no such model"
        hf_hub_download(model, "config.json")
    return None


def _packages(parameters: Mapping[str, Any]) -> Iterator[str]:
    wanted: dict[str, list[str]] = {}
    for place, found in _mappings(parameters):
        needs = [found.get("engine"), found.get("qlora") and "bitsandbytes", found and place == "scan_ray" and "ray"]
        if place == "quantization":
            needs.append("llmcompressor" if found.get("quantizer") == "llmcompressor" else "awq")
        for package in (package for package in EXTRAS if package in needs):
            wanted.setdefault(package, []).append(place)
    for package, places in wanted.items():
        if package == "vllm" and (python := os.environ.get(VLLM_PYTHON)):
            yield from [f"the Python {python}, which {VLLM_PYTHON} names"] * (not shutil.which(python))
        elif find_spec(package) is None:
            yield f"the package {package}, for {', '.join(places)}: pip install '.[{EXTRAS[package]}]' in a clone"


def _keys(parameters: Mapping[str, Any], run: Path) -> Iterator[str]:
    for vendor, variable in VENDOR_KEYS.items():
        places = [
            place
            for place, found in _mappings(parameters)
            if found.get("engine") == vendor and not _options(found).get("base_url")
        ]
        if places and not os.environ.get(variable, "").strip():
            yield f"{variable} in the environment, for {', '.join(places)}"
    if parameters.get("download") and not _signed_in_to_kaggle():
        from misstep.data.competition import find_table
        from misstep.kaggle.client import CREDENTIALS

        if not find_table(Path(parameters.get("data_dir") or run / "data"), "train"):
            yield f"Kaggle credentials, for download: {CREDENTIALS}"


def _signed_in_to_kaggle() -> bool:
    """Whether credentials are there. Only Kaggle can say whether they are good."""
    given = os.environ.get
    configured = Path(given("XDG_CONFIG_HOME") or Path.home() / ".config") / "kaggle"
    folders = [Path(folder) for folder in (given("KAGGLE_CONFIG_DIR"), Path.home() / ".kaggle", configured) if folder]
    names = ("kaggle.json", "credentials.json", "access_token", "access_token.txt")
    stored = any((folder / name).is_file() for folder in folders for name in names)
    return bool(stored or given("KAGGLE_API_TOKEN") or (given("KAGGLE_USERNAME") and given("KAGGLE_KEY")))


def gpu_memory() -> list[float]:
    from misstep.llm import hardware  # It imports torch, which a plan with small models can do without.

    return hardware.gpu_memory()


def _cpu_limit(job: Job) -> float:
    return CPU_TRAINS if isinstance(job, TrainingJob) and job.times > CPU_TRIAL else CPU_RUNS


def _gpus(parameters: Mapping[str, Any], jobs: Sequence[Job]) -> Iterator[str]:
    on_vllm = [place for place, found in _mappings(parameters) if found.get("engine") == "vllm"]
    if not (cards := gpu_memory() if jobs or on_vllm else []):
        large = [job.model for job in jobs if job.shape.weights > _cpu_limit(job)]
        if purposes := [*dict.fromkeys(large), *["vLLM"] * bool(on_vllm)]:
            yield f"a GPU, for {', '.join(purposes)}; it has none"
        return
    for job in jobs:
        count, size = job.gpus(cards), reserved(job.peak(cards))
        if sum(card >= size for card in cards) < count:
            needed, present = f"{count} GPU{'s' * (count > 1)} of {size / GB:.0f} GB", f"{min(cards) / GB:.0f} GB"
            yield f"{needed}, in notebook {job.name[:2]}, to {job.name[3:]}; it has {len(cards)} of {present}"


def _main_memory(jobs: Sequence[Job]) -> Iterator[str]:
    if job := max(jobs, key=lambda job: job.main_memory(), default=None):
        import psutil

        if (total := psutil.virtual_memory().total) < job.main_memory():
            yield f"{job.main_memory() / GB:.0f} GB of main memory, to {job.name[3:]}; it has {total / GB:.0f}"


def _disk(jobs: Sequence[Job], run: Path) -> Iterator[str]:
    """What is already in the model cache or in the run folder counts as found."""
    if not jobs:
        return
    cache = Path(constants.HF_HUB_CACHE)
    named = {job.model: job.shape.weights for job in jobs if is_hub_name(job.model)}
    sizes = {name: weights * (FOUR_BIT if "awq" in name.lower() else HALF) for name, weights in named.items()}
    fetched = sum(max(0, size - _size(cache / f"models--{name.replace('/', '--')}")) for name, size in sizes.items())
    written = sum(job.kept() for job in jobs) + max(job.scratch() for job in jobs)
    disks: dict[int, list[tuple[Path, float]]] = {}
    for folder, size in (cache, fetched), (run, max(0, written - _size(run / "models"))):
        disks.setdefault(_nearest(folder).stat().st_dev, []).append((folder, size))
    for folders in disks.values():
        needed, free = sum(size for _, size in folders), shutil.disk_usage(_nearest(folders[0][0])).free
        if free < needed:
            places = " and ".join(str(folder) for folder, size in folders if size)
            yield f"{needed / GB:.0f} GB of disk, for {places}; {free / GB:.0f} GB is free"


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file())
