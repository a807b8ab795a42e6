import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parent.parent
BESIDE_TRANSFORMERS = """
import os, khichdi, khichdi_kernels, transformers
assert os.environ["PYTHONPATH"] in khichdi.__file__
config = transformers.BertConfig(vocab_size=9, hidden_size=8, num_hidden_layers=1, num_attention_heads=1)
transformers.BertModel(config).save_pretrained("bert")
transformers.AutoModel.from_pretrained("bert")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel, unpacked as an installer would."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def python(site, folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(site), "HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
    finished = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_the_wheel_holds_three_packages(site):
    assert {path.name for path in site.iterdir() if not path.suffix} == {"khichdi", "khichdi_kernels", "recipes"}


def test_the_wheel_holds_the_ready_models_whole(site):
    def files(package):
        return {path.relative_to(package): path.read_bytes() for path in package.glob("ready/[a-z]*/**/*.*")}

    assert Path("ready/abuse/model.json") in files(site / "khichdi")
    assert files(site / "khichdi") == files(ROOT / "engine/khichdi")


def test_the_recipe_runs_outside_the_checkout(site, tmp_path):
    # Compiling would take most of a minute. Numba uses these files only for source that is the same.
    for source_root in (ROOT / "engine", ROOT / "kernels"):
        for cached in source_root.rglob("__pycache__/*.nb[ic]"):
            copy = site / cached.relative_to(source_root)
            if copy.parents[1].is_dir():
                copy.parent.mkdir(exist_ok=True)
                shutil.copy(cached, copy)
    python(site, tmp_path, "-m", "recipes.hindi_bengali_transfer", "--freeze", "--out", "run")
    assert json.loads((tmp_path / "run/results.json").read_bytes())["data"] == "sample"


def test_transformers_loads_a_model_beside_it(site, tmp_path):
    python(site, tmp_path, "-c", BESIDE_TRANSFORMERS)
