"""`misstep build-ready`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any


def add_commands(commands: Any) -> None:
    build = commands.add_parser("build-ready", help="train the model that ships, from the catalogue and the bank")
    build.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="datasets/ready, to replace the one in use"
    )
    build.add_argument(
        "--work", type=Path, default=Path("runs/ready"), metavar="DIR", help="for the encoders in training"
    )
    build.add_argument("--keep-encoder", action="store_true", help="keep the encoder in --out, and make the rest again")
    build.set_defaults(call=_build)


def _build(parsed: Namespace) -> None:
    from misstep.model.ready_training import ReadyTraining, build_ready

    print(json.dumps(build_ready(parsed.out, parsed.work, ReadyTraining(), parsed.keep_encoder)))
