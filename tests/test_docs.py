"""The manual's examples, run page by page on small files of the names that they use."""

import doctest
import io
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
import typer

import khichdi
from khichdi.cli import main

ROOT = Path(__file__).parents[1]
each_page = pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))], ids=lambda p: p.name)
COMMAND = re.compile(r"(?:^|\| )(khichdi|python -m \S+|torchrun .* -m \S+) ?(.*?)(?: > \S+)?(?: +#.*)?$", re.MULTILINE)
# These need a network, many minutes or a stop signal. Their flags are checked here, and they have tests of their own.
NOT_RUN = re.compile(r"^(data fetch|tune|serve)|--backbone")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def check_flags(program, arguments):
    name = program.split()[-1]
    app = import_module("khichdi.cli" if name == "khichdi" else f"{name}.__main__").app
    command = typer.main.get_command(app)
    while arguments and arguments[0] in getattr(command, "commands", {}):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context(name, list(arguments))


@pytest.fixture(scope="module")
def files(comments, tagged_sentences, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    frame = pd.DataFrame([(f"{text} फिल्म", mood) for text, mood, _ in comments], columns=["text", "label"])
    for name in ("comments", "train", "dev", "test", "hindi", "few"):
        frame.to_csv(folder / f"{name}.csv", index=False)
    for name in ("new", "raw", "monday", "tuesday"):
        (frame[["text"]] + " ji").to_csv(folder / f"{name}.csv", index=False)
    frame.to_excel(folder / "comments.xlsx", index=False)
    (folder / "comments.txt").write_text("\n".join(frame.text), "utf-8")
    tagged = "\n".join("".join(map("{}\t{}\n".format, *each)) for each in zip(*tagged_sentences, strict=True))
    for name in ("tagged.txt", "test.txt"):
        (folder / name).write_text(tagged, "utf-8")
    two_tasks = pd.DataFrame(comments, columns=["text", "sent", "off"])
    two_tasks.to_csv(folder / "kannada.csv", index=False)
    two_tasks.to_csv(folder / "kannada-dev.csv", index=False)
    khichdi.Classifier("fast").fit(frame.text, frame.label).save(folder / "model")
    return folder


@each_page
def test_the_examples_run(page, files, tagged_sentences, invoke, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    monkeypatch.setattr("khichdi.fit.backbones._LEAST_STEPS", 0)
    frame = pd.read_csv("comments.csv")
    names = {"khichdi": khichdi, "frame": frame} | dict(zip(("sentences", "tags"), tagged_sentences, strict=True))
    names |= dict.fromkeys(["texts", "dev_texts"], frame.text) | dict.fromkeys(["labels", "dev_labels"], frame.label)
    names |= dict.fromkeys(["raw", "more_texts"], frame.text + " ji")
    for language, code in blocks(page):
        if code.startswith(">>>"):
            assert not doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(code, names, "", "", 0)).failed
        elif language == "python":
            exec(code, names)
        for program, line in COMMAND.findall(code) if language == "sh" else []:
            check_flags(program, shlex.split(line))
            if program == "khichdi" and not NOT_RUN.search(line):
                monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"mast movie\n")))
                assert invoke(main, *shlex.split(line))[0] == 0, line


@each_page
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor
