"""Describes the public surface. Each function yields facts: a name, and a value that JSON can hold."""

import inspect
import json
from collections.abc import Mapping
from enum import Enum, EnumType
from importlib import import_module
from pathlib import PurePath
from typing import Literal, get_args, get_origin

import typer
from fastapi.testclient import TestClient

import khichdi
import khichdi.cli
import khichdi_kernels
from tests.released.private import served_app

RECIPES = ["dravidian_mtl", "hindi_ablations", "hindi_bengali_transfer", "lid_augmentation", "translation_probe"]


def python(released):
    for package in (khichdi, khichdi_kernels):
        for name in package.__all__:
            yield from _parameters(f"{package.__name__}.{name}", getattr(package, name))
    yield "khichdi.InputError is a ValueError", issubclass(khichdi.InputError, ValueError)
    yield "khichdi.WordVectors is a Mapping", issubclass(khichdi.WordVectors, Mapping)

    texts, labels, sentences = ["mast film", "bakwas film"], ["good", "bad"], [["mast", "film"]]
    many = [f"{text} {number}" for number in range(10) for text in texts], labels * 10
    classifier, tagger = khichdi.Classifier("fast").fit(*many), khichdi.load(released / "models" / "tagger")
    objects = {
        "Classifier": classifier,
        "Tagger": tagger,
        "SkipGram": khichdi.SkipGram(dim=4, threads=1).fit(sentences),
        "GloVe": khichdi.GloVe(dim=4, threads=1).fit(sentences),
        "WordVectors": khichdi.WordVectors(["mast"], [[1.0]]),
        "load(word model)": khichdi.load(released / "models" / "word-model"),
        "Classifier.explain()": classifier.explain(texts)[0][0],
        "Classifier.set_threshold()": classifier.set_threshold(texts, labels, "bad", recall=0.5),
        "Tagger.tag()": tagger.tag(texts)[0][0],
        "tokenize()": khichdi.tokenize("mast")[0],
    }
    yield "khichdi.tokenize() is a str", isinstance(objects["tokenize()"], str)
    for owner, thing in objects.items():
        for name in (name for name in dir(thing) if not name.startswith("_")):
            member = getattr(thing, name, None)
            if inspect.ismethod(member):
                yield from _parameters(f"khichdi.{owner}.{name}", member)
            else:
                yield f"khichdi.{owner}.{name}", "attribute"
        if isinstance(thing, tuple):
            yield f"khichdi.{owner} unpacks to", list(thing._fields)


def commands():
    yield from _command("khichdi", typer.main.get_command(khichdi.cli.app))
    for module in [*(f"recipes.{name}" for name in RECIPES), "benchmarks"]:
        yield from _command(module, typer.main.get_command(import_module(f"{module}.__main__").app))


def http(released):
    for name in ("threshold", "tags", "tagger"):
        with TestClient(served_app(released / "models" / name)) as client:
            responses = {
                "GET /": client.get("/"),
                "GET /health": client.get("/health"),
                "HEAD /health": client.head("/health"),
                "GET /model": client.get("/model"),
                "POST /predict text": client.post("/predict", json={"text": "bakwas film"}),
                "POST /predict texts": client.post("/predict", json={"texts": ["bakwas film"], "explain": True}),
                "POST /predict with no text": client.post("/predict", json={}),
                "POST /predict with no JSON": client.post("/predict", content="{"),
            }
            yield f"{name}: GET /openapi.json", client.get("/openapi.json").status_code
        for request, response in responses.items():
            kind = response.headers["content-type"].partition(";")[0]
            yield f"{name}: {request}", [response.status_code, kind]
            if kind == "application/json" and response.content:
                yield from _fields(f"{name}: {request} ", response.json())


def outputs(released, invoke):
    def printed(*arguments):
        code, output, _ = invoke(khichdi.cli.main, *arguments)
        assert code == 0
        return output

    fast, tagger = released / "models" / "fast", released / "models" / "tagger"
    comments, texts, words = released / "comments.csv", released / "texts.jsonl", released / "tagged.conll"
    for flags in ([], ["--all-probs", "--explain", "--review"]):
        for column in printed("predict", fast, texts, *flags).splitlines()[0].split(","):
            yield " ".join(["predict", *flags, column]), "column"
    as_json = {
        "evaluate": printed("evaluate", fast, comments, "--robustness", "--json"),
        "audit": printed("audit", comments, "--label", "mood", "--test", comments, "--json"),
        "audit of conflicts": printed("audit", released / "conflicting.csv", "--json"),
        "lid tag": printed("lid", "tag", tagger, texts, "--json").splitlines()[0],
        "lid evaluate": printed("lid", "evaluate", tagger, words, "--json"),
        "lid stats": printed("lid", "stats", words, "--json"),
    }
    for command, output in as_json.items():
        yield from _fields(f"{command}: ", json.loads(output))


def _parameters(name, function):
    yield name, "class" if inspect.isclass(function) else "function"
    if function is khichdi.InputError:
        return
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "" if each.kind is each.KEYWORD_ONLY else f" {position}"
        default = "required" if each.default is each.empty else f"default {each.default!r}"
        yield f"{name}({each.name})", f"{each.kind.description}{place}, {default}"


def _command(name, command):
    yield name, "command"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        spellings = [f"argument {arguments.index(each)}"] if each in arguments else each.opts + each.secondary_opts
        traits = {
            "required": each.required,
            "repeated": each.multiple or each.nargs == -1,
            "switch": getattr(each, "is_flag", False),
            "variable": each.envvar,
        }
        for spelling in spellings:
            yield f"{name} {spelling}", {"default": _plain(each.default)} | {k: v for k, v in traits.items() if v}
            for choice in _choices(each.type_descriptor.annotation):
                yield f"{name} {spelling} {_plain(choice)}", "choice"
    for own_name, own in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {own_name}", own)


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    if isinstance(annotation, EnumType):
        return list(annotation)
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _plain(value):
    if isinstance(value, Enum):
        return value.value
    return value.as_posix() if isinstance(value, PurePath) else value


def _fields(path, value):
    """The JSON type at every path. A list's first item stands for all."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(f"{path}.{key}", inner)
    elif isinstance(value, list) and value:
        yield from _fields(f"{path}[]", value[0])
    else:
        yield path, "number" if type(value) in (int, float) else type(value).__name__
