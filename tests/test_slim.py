"""The slim install. Building one takes minutes, so here Python is shown only the packages that it would hold."""

import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, requires
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import khichdi
from khichdi.ready import MODERATION, ready_names
from khichdi.runtime.packages import LEFT_OUT

ROOT = Path(__file__).parents[1]
FULL, SLIM = (tomllib.loads((ROOT / each / "pyproject.toml").read_text())["project"] for each in (".", "slim"))
ONLY_FOR_RECIPES = {"matplotlib", "sentencepiece", "stopwordsiso"}


def name_of(line):
    return canonicalize_name(Requirement(line).name)


def with_their_own(lines):
    """The names of these requirements, and of all that they bring."""
    wanted = [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate({"extra": ""})]
    return {name for each in wanted for name in (name_of(each.name), *with_their_own(requires(each.name) or []))}


def test_it_has_every_dependency_of_serving_but_those_left_out():
    full = FULL["dependencies"] + FULL["optional-dependencies"]["serve"]
    kept = [line for line in full if name_of(line) not in {*LEFT_OUT, *ONLY_FOR_RECIPES}]
    assert SLIM["dependencies"] == sorted(kept)
    assert all(SLIM[key] == FULL[key] for key in ("name", "requires-python", "scripts"))


def test_triton_comes_only_with_an_extra():
    assert "triton" not in map(name_of, FULL["dependencies"])
    assert "triton" in map(name_of, FULL["optional-dependencies"]["gpu"])


def test_the_dockerfile_copies_all_that_the_wheel_needs(tmp_path):
    for source, target in re.findall(r"^COPY (\w+) /src/(\w+)", (ROOT / "docs/guides/serving.md").read_text(), re.M):
        subprocess.run(["cp", "-r", ROOT / source, tmp_path / target], check=True)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path / "slim", check=True)
    with ZipFile(next(tmp_path.glob("slim/dist/*.whl"))) as wheel:
        found = {name for name in wheel.namelist() if ".dist-info/" not in name}
    sources = (path.relative_to(root) for root in (ROOT / "engine", ROOT / "kernels") for path in root.rglob("*.*"))
    assert found == {path.as_posix() for path in sources if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, comments):
    """What `slim_session.py` found."""
    folder, site = tmp_path_factory.mktemp("slim"), tmp_path_factory.mktemp("site")
    for each in map(distribution, with_their_own(SLIM["dependencies"])):
        for name in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            (site / name).symlink_to(each.locate_file(name))
    texts, moods, _ = zip(*comments, strict=True)
    khichdi.Classifier("fast", anywhere="bad").fit(texts, moods).save(folder / "model")
    for name in ("examples", "tests/fixtures"):
        (folder / Path(name).name).symlink_to(ROOT / name)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [site, ROOT / "engine", ROOT / "kernels"]))}
    subprocess.run([sys.executable, "-SP", ROOT / "tests/slim_session.py"], cwd=folder, env=environment, check=True)
    return json.loads((folder / "outcomes.json").read_bytes())


def test_it_predicts_and_serves(outcomes):
    assert outcomes["works"] == dict.fromkeys(outcomes["works"], 0)
    assert all(any(name in line for line in outcomes["works"]) for name in set(ready_names()) - {MODERATION})
    assert outcomes["list"] == outcomes["served"] == ["bad", "good"]


def test_anything_more_gets_one_line_that_names_what_to_install(outcomes):
    for wanted, message in outcomes["lacks"]:
        assert re.fullmatch(rf"[^\n]* needs {wanted}: pip install '?{wanted}[^\n]*", str(message))
    assert not outcomes["left a folder"]


def test_after_warming_nothing_is_left_to_compile(outcomes):
    assert outcomes["compiled by warm"]
    assert outcomes["compiled later"] == []


def test_warming_imports_the_libraries_whose_bytecode_an_image_needs(outcomes):
    assert {"fastapi", "prometheus_client", "uvicorn"} <= set(outcomes["imported by warm"])
