"""`khichdi lid`"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.files import TextOption, reads_tables
from khichdi.cli.running import DeviceOption, OutModelOption, SeedOption, new_app
from khichdi.cli.scoring import AsJson, Most, ReportOption
from khichdi.errors import InputError

if TYPE_CHECKING:
    from khichdi.data.tables import Layout
    from khichdi.data.tagged import TaggedText
    from khichdi.data.tagged_files import Columns
    from khichdi.models.tagger import TaggedWord, WordTagger

app = new_app("Tag each word with its language.")

File = Annotated[Path, Argument(help="Words and their tags: CoNLL-style lines, or a table.")]
Model = Annotated[str, Argument(help="A tagger's folder, or a Hugging Face token classifier's name or folder.")]
WordOption = Annotated[str | None, Option(metavar="COL", help="The words' column, by name or by number from 1.")]
TagOption = Annotated[str | None, Option(metavar="COL", help="The tags' column.")]
SentenceOption = Annotated[str | None, Option(metavar="COL", help="A column that tells the sentences apart.")]


@app.command()
@reads_tables
def train(
    file: File,
    *,
    out: OutModelOption,
    dev: Annotated[Path | None, Option(metavar="FILE", help="Sentences to score on. Never trained on.")] = None,
    word: WordOption = None,
    tag: TagOption = None,
    sentence: SentenceOption = None,
    epochs: Annotated[int | None, Option(min=1, max=1000, metavar="N", help="By default from the size.")] = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Train a tagger for any set of tags."""
    from functools import partial

    from khichdi.data.tagged_files import Columns
    from khichdi.estimators.folder import REPORT, check_can_write, write_folder
    from khichdi.workers import join

    join(device)
    check_can_write(out)
    columns = Columns(word, tag, sentence)
    text = _read(file, layout, columns)
    scored = _read(dev, layout.for_other(file, dev), columns, text.tag_set) if dev else None
    out.mkdir(parents=True, exist_ok=True)  # a place that cannot be made must not cost a training

    from khichdi.estimators.tagger_fitting import TaggerSettings, hold_out, score_tagger, train_tagger
    from khichdi.evaluation.report import Report
    from khichdi.evaluation.sections import Terminal, report_card, show_summary
    from khichdi.models.storage import store_tagger
    from khichdi.training.devices import choose_device

    fit = partial(train_tagger, settings=TaggerSettings(epochs=epochs), seed=seed, device=choose_device(device))
    tagger = fit(text, title="Training,")
    write_folder(out, *store_tagger(tagger))
    report = Report("Training report")
    report.paragraph(f"A tagger, trained on {len(text.words.texts):,} words with seed {seed}.")
    card = score_tagger(tagger, scored, "dev") if scored else None
    if not card and (parts := hold_out(text, seed)):
        report.paragraph("The scores are of a second tagger, trained without a tenth of the sentences.")
        card = score_tagger(fit(parts[0], title="Without the held-out tenth,"), parts[1], "held-out")
    if card:
        report_card(report, card)
        show_summary(Terminal(), card)
    report.save(out / REPORT)
    print(f"\nThe tagger and {REPORT} are in {out}")


@app.command("tag")
@reads_tables
def tag_words(
    model: Model,
    file: Annotated[Path, Argument(help="A table, or one text a line. By default standard input.")] = Path("-"),
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="For JSON Lines. By default standard output.")] = None,
    text: TextOption = None,
    as_json: Annotated[bool, Option("--json", help="JSON Lines on a terminal too.")] = False,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Tag raw texts: in colour on a terminal, else as JSON Lines with offsets into each text."""
    from khichdi.console import note, print_coloured
    from khichdi.data.files import check_output, replacing

    if out:
        check_output(out, source=file, model=Path(model))
    tagger = _load(model, device)
    with _tagged_texts(tagger, file, layout, text) as tagged:
        lines = (_as_json(*each) for each in tagged)
        if out:
            with replacing(out) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as stream:
                stream.writelines(lines)
            note(f"Wrote {out}")
        elif as_json or not sys.stdout.isatty():
            sys.stdout.writelines(lines)
        else:
            colour = tagger.tags.index
            print_coloured((f"■ {tag}", [(0, 2 + len(str(tag)), colour(tag))]) for tag in tagger.tags)
            print_coloured((raw, [(each.start, each.end, colour(each.tag)) for each in own]) for raw, own in tagged)


@app.command()
@reads_tables
def evaluate(
    model: Model,
    file: File,
    *,
    word: WordOption = None,
    tag: TagOption = None,
    sentence: SentenceOption = None,
    as_json: AsJson = False,
    report: ReportOption = None,
    most: Most = 25,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Score a tagger on tagged words. The report adds its most confident mistakes."""
    from khichdi.cli.scoring import publish_cards
    from khichdi.data.files import check_report
    from khichdi.data.tagged_files import Columns
    from khichdi.estimators.tagger_fitting import score_tagger

    if report:
        check_report(report, file)
    tagger = _load(model, device)
    text = _read(file, layout, Columns(word, tag, sentence), tagger.tags)
    publish_cards([score_tagger(tagger, text, "labelled")], text.words, file, as_json=as_json, report=report, most=most)


@app.command()
@reads_tables
def stats(
    file: Annotated[Path, Argument(help="Words and their tags; or, with --tagger, raw texts.")],
    *,
    tagger: Annotated[str | None, Option(metavar="MODEL", help="Tag the file's texts with this.")] = None,
    neutral: Annotated[
        list[str] | None, Option(metavar="TAG", help="A tag that is no language. By default O, OTH, univ and the like.")
    ] = None,
    text: TextOption = None,
    word: WordOption = None,
    tag: TagOption = None,
    sentence: SentenceOption = None,
    as_json: AsJson = False,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Count each language's words, and measure how mixed the sentences are."""
    from khichdi.data.tagged_files import Columns
    from khichdi.evaluation.mixing import NEUTRAL_TAGS, mixing, show_mixing
    from khichdi.evaluation.sections import Terminal

    if tagger:
        with _tagged_texts(_load(tagger, device), file, layout, text) as tagged:
            found = mixing(([each.tag for each in own] for _, own in tagged), neutral or NEUTRAL_TAGS)
    elif text:
        raise InputError("--text names a column of raw texts, which need --tagger")
    else:
        found = mixing(_read(file, layout, Columns(word, tag, sentence)).tags, neutral or NEUTRAL_TAGS)
    if absent := [each for each in neutral or [] if each.casefold() not in map(str.casefold, found["tags"])]:
        raise InputError(f"--neutral {absent[0]} is no tag of these words, which have {', '.join(found['tags'])}")
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        show_mixing(Terminal(), found)


def _load(model: str, device: DeviceOption) -> "WordTagger":
    from khichdi.estimators.loading import load_tagger
    from khichdi.training.devices import choose_device

    return load_tagger(model).to(choose_device(device))


def _read(file: Path, layout: "Layout", columns: "Columns", like: list | None = None) -> "TaggedText":
    from khichdi.console import note
    from khichdi.data.tagged_files import read_tagged

    text = read_tagged(file, layout, columns, like or [])
    for each in text.words.notes:
        note(each)
    return text


@contextmanager
def _tagged_texts(
    tagger: "WordTagger", file: Path, layout: "Layout", column: str | None
) -> Iterator[Iterator[tuple[str, list["TaggedWord"]]]]:
    from khichdi.console import note
    from khichdi.data.batches import in_batches
    from khichdi.data.columns import text_column
    from khichdi.data.examples import text_of
    from khichdi.data.tables import open_table

    with open_table(file, layout, names=["text", column]) as table:
        text_at = text_column(table, column)
        for each in table.notes:
            note(each)
        batches = in_batches((text_of(table, row, text_at) for row in table.rows), len)
        yield (pair for texts in batches for pair in zip(texts, tagger.tag_texts(texts), strict=True))


def _as_json(text: str, words: list["TaggedWord"]) -> str:
    return json.dumps({"text": text, "words": [word.as_json() for word in words]}, ensure_ascii=False) + "\n"
