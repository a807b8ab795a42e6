"""A user of the slim install, for test_slim.py."""

import gc
import json
import signal
import socket
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout
from http.client import HTTPConnection
from pathlib import Path

from numba.core.dispatcher import Dispatcher

import khichdi
from khichdi.cli import main
from khichdi.ready import MODERATION, ready_names

TEXTS = ["bakwas idiot movie", "mast khana"]


def command(line):
    sys.argv = ["khichdi", *line.split()]
    with Path("printed").open("w") as printed, redirect_stdout(printed), redirect_stderr(printed):
        try:
            main()
        except SystemExit as stop:
            return stop.code or 0


def raised(call):
    try:
        call()
    except khichdi.InputError as error:
        return isinstance(error, ImportError) and str(error)


def compiled():
    gc.unfreeze()  # the server freezes all objects, which hides them from `get_objects`
    kernels = (each for each in gc.get_objects() if issubclass(type(each), Dispatcher))
    return {f"{each.__name__}{types}" for each in kernels if "khichdi" in each.__module__ for types in each.signatures}


def served():
    from khichdi.serving import listening

    listener, labels = socket.create_server(("127.0.0.1", 0)), []
    listening.listen = lambda *_: listener

    def ask():
        try:
            connection = HTTPConnection(*listener.getsockname(), timeout=300)
            connection.request("POST", "/predict", json.dumps({"texts": TEXTS, "explain": True}))
            labels.extend(each["tasks"]["label"]["label"] for each in json.load(connection.getresponse())["results"])
        finally:
            signal.raise_signal(signal.SIGINT)

    threading.Thread(target=ask).start()
    command("serve model")
    return labels


works = {line: command(line) for line in ["warm"]}
warmed, imported = compiled(), list(sys.modules)
files = [f"examples/{name}" for name in ("comments.csv", "stream.jsonl", "scripts.txt", "damaged.txt")]
lines = [f"predict model {file} --explain --review --repair --skip-bad" for file in files]
lines += [f"predict {name} {files[0]}" for name in ready_names() if "languages" not in name and name != MODERATION]
lines += [f"lid tag {name} {files[0]}" for name in ready_names() if "languages" in name]
lines += [f"predict fixtures/{name} {files[0]} --explain" for name in ("fast-v1", "labels-v2", "rules-v2")]
lines += ["rules model --ignore movie --out ruled", f"predict ruled {files[0]} --explain"]
works |= {line: command(line) for line in lines}
outcomes = {"works": works, "list": khichdi.load("model").predict(TEXTS).tolist(), "served": served()}
outcomes |= {"compiled by warm": sorted(warmed), "compiled later": sorted(compiled() - warmed)}
outcomes["imported by warm"] = imported
lines = ["train examples/comments.csv --preset fast --out quick", "evaluate quick examples/dev.csv --report a.html"]
works |= {line: command(line) for line in lines}

for name in ("a.parquet", "a.xlsx", "a.csv.gz"):
    Path(name).touch()
outcomes["lacks"] = [
    ("torch", command(f"warm {MODERATION}")),
    ("torch", command(f"predict {MODERATION} examples/new.csv")),
    ("torch", command("predict fixtures/default-v2 examples/new.csv")),
    ("torch", command("lid tag fixtures/tagger-v2 examples/new.csv")),
    ("pyarrow", command("predict model a.parquet")),
    ("pyarrow", command("predict model a.csv.gz")),
    ("pyarrow", command("predict model examples/new.csv --out b.parquet")),
    ("openpyxl", command("predict model a.xlsx")),
    ("openpyxl", command("predict model examples/new.csv --out b.xlsx")),
    ("torch", command("train examples/comments.csv --out new")),
    ("pooch", command("data list")),
    ("torch", raised(lambda: khichdi.load("fixtures/default-v2"))),
    ("torch", raised(lambda: khichdi.Classifier(backbone="compact").fit([f"a{n}" for n in range(40)], [0, 1] * 20))),
    ("torch", raised(lambda: khichdi.Tagger.from_pretrained("fixtures"))),
    ("torch", raised(lambda: khichdi.SkipGram(objective="softmax").fit([TEXTS]))),
]
Path("outcomes.json").write_text(json.dumps(outcomes | {"left a folder": Path("new").exists()}))
