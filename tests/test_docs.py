"""Runs the manual's examples page by page, and compares the output that a page shows with the real one.

A `text` block straight after an `sh` or `python` block is that block's standard output.
KHICHDI_REWRITE_DOCS=1 writes the real output into the pages.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

import pytest
import typer
from fastapi.testclient import TestClient

import khichdi
from khichdi.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "examples/README.md"]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EXAMPLE = re.compile(r"^```(sh|python)\n((?:(?!```).*\n)*)```\n(?:\n```text\n((?:(?!```).*\n)*)```\n)?", re.MULTILINE)
DECIMAL = re.compile(r"([+-]?\d+(?:(?:\.\d+)?e-\d+|\.\d+))")
OUR_COMMAND = re.compile(r"(?:(?:python|torchrun .*) -m (\S+)|khichdi) ?(.*)")
# These install, or need a network, other machines or many minutes. Of our own, the flags are still checked.
NOT_RUN = re.compile(r"^(make|pip|\.|python -m|torchrun|khichdi data fetch) |--backbone \S+/")
TEXT_TOOLS = {"cat", "cut", "echo", "grep", "head", "ls", "tail"}


def words_and_decimals(text):
    text = re.sub(r"\b[0-9a-f]{16}\b", "checksum", text)  # of weights, which differ as the decimals do
    pieces = DECIMAL.split(text)
    return [piece.split() for piece in pieces[::2]], [float(piece) for piece in pieces[1::2]]


def is_alike(shown, real):
    """Words and whole numbers must be equal. Decimals differ a little between processors."""
    shown_words, shown_decimals = words_and_decimals(shown)
    real_words, real_decimals = words_and_decimals(real)
    return real_words == shown_words and real_decimals == pytest.approx(shown_decimals, abs=0.02)


def check_flags(module, line):
    program = app if module in (None, "khichdi") else import_module(f"{module}.__main__").app
    command, arguments = typer.main.get_command(program), shlex.split(line, comments=True)
    while arguments and arguments[0] in getattr(command, "commands", {}):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("command", arguments)


class Shell:
    """Runs `khichdi` in this process, as a new one would spend seconds on imports. The server gets no socket."""

    def __init__(self, invoke, monkeypatch, trained):
        self.invoke, self.monkeypatch, self.trained = invoke, monkeypatch, trained
        monkeypatch.setattr("khichdi.serving.listening.listen", lambda *_: nullcontext())
        monkeypatch.setattr("khichdi.serving.listening.run_on", lambda _, app, **__: setattr(self, "app", app))

    def run(self, line):
        if NOT_RUN.search(line):
            if ours := OUR_COMMAND.fullmatch(line):
                check_flags(*ours.groups())
            return ""
        piped = ""
        for stage in line.split(" | "):
            program, *arguments = shlex.split(stage, comments=True)
            if program in TEXT_TOOLS:
                piped = subprocess.check_output([program, *arguments], input=piped, encoding="utf-8")
            else:
                piped = {"khichdi": self.khichdi, "curl": self.curl}[program](arguments, piped)
        return piped

    def khichdi(self, arguments, piped):
        """Pages that give the same command to train share its model."""
        key, trains = shlex.join(arguments), "train" in arguments[:2]
        out = Path(arguments[arguments.index("--out") + 1]) if trains else None
        if key in self.trained:
            folder, printed = self.trained[key]
            shutil.copytree(folder, out)
            return printed
        self.monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
        error, printed, notes = self.invoke(main, *(each for each in arguments if each != "2>&1"))
        assert error == 0, key
        printed = notes + printed if "2>&1" in arguments else printed
        if trains:
            self.trained[key] = shutil.copytree(out, Path.cwd() / f".trained-{len(self.trained)}"), printed
        return printed

    def curl(self, arguments, _):
        address, _, body = arguments
        with TestClient(self.app) as client:
            return client.post(address.removeprefix("localhost:8000"), content=body).raise_for_status().text + "\n"


@pytest.fixture(scope="module")
def trained():
    return {}


@each_page
def test_the_examples_give_the_output_shown(page, trained, invoke, capsys, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    shell, names, rewrites = Shell(invoke, monkeypatch, trained), {}, os.environ.get("KHICHDI_REWRITE_DOCS")

    def checked(example):
        language, code, shown = example.groups()
        if language == "python":
            exec(code, names)
            real = capsys.readouterr().out
        else:
            real = "".join(map(shell.run, code.splitlines()))
        if shown is None or (real.strip() and is_alike(shown, real) and not rewrites):
            return example[0]
        real = "".join(f"{line.rstrip()}\n" for line in real.strip("\n").splitlines())
        assert real, f"nothing is printed by\n{code}"
        assert rewrites, f"{code}\nprints\n{real}\nand the page shows\n{shown}\nSee docs/reference/architecture.md"
        return f"```{language}\n{code}```\n\n```text\n{real}```\n"

    text = page.read_text("utf-8")
    if (rewritten := EXAMPLE.sub(checked, text)) != text:
        page.write_text(rewritten, "utf-8")


@pytest.mark.parametrize(
    ("real", "expected"),
    [
        ("mast,positive,0.975  7", True),
        ("mast,negative,0.99 7", False),
        ("mast,positive,0.96 7", False),
        ("mast,positive,0.99 8", False),
        ("mast,positive,0.99 7 0.5", False),
    ],
)
def test_only_decimals_and_spacing_may_differ(real, expected):
    assert is_alike("mast,positive,0.99 7", real) == expected


def test_a_small_decimal_may_be_written_with_an_exponent():
    assert is_alike("0.0001 7.3e-05", "2e-05 0.0")


def test_the_readme_and_every_guide_show_output():
    for page in [ROOT / "README.md", *ROOT.glob("docs/guides/*.md")]:
        assert any(shown for *_, shown in EXAMPLE.findall(page.read_text("utf-8"))), page.name


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme]


@each_page
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor


def options_of(command):
    """Each option's names, such as `--header` and `--no-header`, for a command and all its subcommands."""
    for parameter in command.params:
        if parameter.param_type_name == "option" and not parameter.hidden:
            yield {*parameter.opts, *parameter.secondary_opts}
    for subcommand in getattr(command, "commands", {}).values():
        yield from options_of(subcommand)


def test_the_reference_names_every_option_and_export():
    reference = "".join((ROOT / "docs/reference" / name).read_text("utf-8") for name in ("commands.md", "settings.md"))
    listed = set(re.findall(r"[\w-]+", reference))
    assert not [names for names in options_of(typer.main.get_command(app)) if not names & listed]
    assert set(khichdi.__all__) <= listed


def test_every_environment_variable_is_listed():
    sources = [path for part in ("engine", "kernels", "recipes", "tests") for path in (ROOT / part).rglob("*.py")]
    used = {name for path in sources for name in re.findall(r"KHICHDI_[A-Z_]+", path.read_text(encoding="utf-8"))}
    listed = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
    assert set(re.findall(r"KHICHDI_[A-Z_]+", listed)) == used
