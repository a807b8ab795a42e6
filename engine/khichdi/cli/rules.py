"""`khichdi rules`"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from khichdi.cli.common.changing import ChangedModelOption, changing
from khichdi.cli.common.naming import report_rules
from khichdi.cli.common.rule_lists import RuleList, read_rule_list
from khichdi.cli.common.running import DeviceOption, ModelArgument, ReplaceOption, open_on
from khichdi.cli.common.scoring import Most
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note, print_table
from khichdi.settings import Layout

if TYPE_CHECKING:
    from khichdi.data.examples import Examples
    from khichdi.model.model import Model

_LONGEST_SHOWN = 100
_Phrases = list[str] | None
_Files = list[Path] | None
_phrase = partial(Option, metavar="WORD")
_file = partial(Option, metavar="FILE", rich_help_panel="Lists, with one word or phrase a line or row")


@reads_tables
def rules(
    model: ModelArgument,
    *,
    flag: Annotated[_Phrases, _phrase(help="A word or phrase that forces a class. May be repeated.")] = None,
    label: Annotated[str | None, Option("--as", metavar="CLASS", help="That class.")] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="If several tasks have that class.")] = None,
    ignore: Annotated[_Phrases, _phrase(help="One that counts as absent. May be repeated.")] = None,
    remove: Annotated[_Phrases, _phrase(help="Take away its rules, or those of --task. May be repeated.")] = None,
    across_scripts: Annotated[bool, Option("--across-scripts", help="Match by sound, in any script.")] = False,
    on: Annotated[Path | None, Option(metavar="FILE", help="Show which rows would change, and save nothing.")] = None,
    most: Most = 20,
    out: ChangedModelOption = None,
    replace: ReplaceOption = False,
    copy_from: Annotated[Path | None, Option(metavar="DIR", help="Add the rules of another model.")] = None,
    flag_file: Annotated[_Files, _file(help="Flag these; or add the rules of a saved listing.")] = None,
    ignore_file: Annotated[_Files, _file(help="Ignore these.")] = None,
    remove_file: Annotated[_Files, _file(help="Take away the rules for these.")] = None,
    text: TextOption = None,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Correct a model without training: flag or ignore words. With no option, list its rules."""
    from khichdi.data.merging import raw_rows
    from khichdi.data.sources import layout_for, sources_of
    from khichdi.fit import rules as change
    from khichdi.model.folders import open_classifier
    from khichdi.rules.rules import Rules

    lists = [*(flag_file or []), *(ignore_file or []), *(remove_file or [])]
    if task and not (flag or flag_file or remove or remove_file):
        raise InputError("--task goes with --flag or --remove: an ignored word is absent for every task")
    if across_scripts and not (flag or flag_file or ignore or ignore_file):
        raise InputError("--across-scripts goes with --flag or --ignore")
    has_change = bool(flag or ignore or remove or lists or copy_from)
    if out and (on or not has_change):
        raise InputError("--on saves nothing: leave out --out" if on else "--out needs a change to the rules")

    def gathered(given: _Phrases, files: _Files) -> RuleList:
        """The options that describe a file are for --on, or else for the lists."""
        found = RuleList(list(given or []), [])
        for file in files or []:
            listed = read_rule_list(file, layout_for(layout, on or lists[0], file), None if on else text)
            found.phrases.extend(listed.phrases)
            found.rules.extend(listed.rules)
        return found

    removed, flagged, ignored = gathered(remove, remove_file), gathered(flag, flag_file), gathered(ignore, ignore_file)
    if (flagged.phrases and label is None) or (label is not None and not (flag or flag_file)):
        raise InputError("--flag and --as go together: --flag WORD --as CLASS")
    listing = [*flagged.rules, *ignored.rules]
    if listing and (label is not None or across_scripts):
        note("A listing's rows keep their own action, class and way of matching")

    def changed(classifier: "Model") -> "Model":
        steps = [change.Changed(classifier, [])]
        if copy_from:
            steps.append(change.copy(steps[-1].model, open_classifier(copy_from)))
        if gone := [*removed.phrases, *(rule.phrase for rule in removed.rules)]:
            steps.append(change.remove(steps[-1].model, gone, task))
        if listing:
            steps.append(change.add_listed(steps[-1].model, listing))
        if flagged.phrases:
            steps.append(change.flag(steps[-1].model, flagged.phrases, label, task, across_scripts=across_scripts))
        if ignored.phrases:
            steps.append(change.ignore(steps[-1].model, ignored.phrases, across_scripts=across_scripts))
        note(*dict.fromkeys(warning for step in steps for warning in step.warnings))
        return steps[-1].model

    if on:
        saved = open_on(device, model)
        rows = raw_rows(sources_of([on], "dev", layout, text), saved.origin.text_column)
        note(*rows.notes)
        if has_change:
            _preview(saved, changed(saved), rows, most)
        else:
            _preview(saved.with_rules(Rules()), saved, rows, most)
        note("Nothing was saved: leave out --on to save" if has_change else "That is what the saved rules do")
    elif has_change:
        with changing(model, out, replace=replace) as place:
            after = changed(place.model)
            place.save(after)
            report_rules(place.folder, after)
        old, new = set(place.model.rules), set(after.rules)
        print(f"Added {len(new - old):,} and removed {len(old - new):,}. Rules in {place.folder}: {len(new):,}")
    else:
        _list(open_classifier(model), raw_cells=layout.raw_cells)


def _list(classifier: "Model", *, raw_cells: bool) -> None:
    """As CSV, since there may be thousands."""
    from khichdi.rules.rules import Listed
    from khichdi.tables.files import STANDARD_STREAM
    from khichdi.tables.writing import write_table

    if classifier.rules:
        rows = [list(rule.listed(classifier.heads)) for rule in classifier.rules]
        write_table(STANDARD_STREAM, list(Listed._fields), [rows], [], line_end="\n", raw_cells=raw_cells)
    else:
        note("The model has no rules: add one with --flag WORD --as CLASS, or --ignore WORD")


def _preview(before: "Model", after: "Model", rows: "Examples", most: int) -> None:
    from khichdi.tables import spell

    changes = [
        (row, task.name, spell(old), spell(new))
        for task, olds, news in zip(
            before.tasks, *(_answers(each, rows.texts) for each in (before, after)), strict=True
        )
        for row, (old, new) in enumerate(zip(olds, news, strict=True))
        if old != new
    ]
    changes.sort(key=lambda change: change[0])
    if shown := changes[:most]:
        cells = ([str(rows.lines[row] if rows.lines else row + 1), *own, _cut(rows.texts[row])] for row, *own in shown)
        print_table(["line", "task", "before", "after", "text"], cells)
    count = len({row for row, *_ in changes})
    print(
        f"The answer changes for {count:,} of {len(rows.texts):,} rows" + ": --most shows more" * (len(changes) > most)
    )


def _answers(classifier: "Model", texts: Sequence[str]) -> list[list[object]]:
    from khichdi.model.predictions import prediction_columns

    return [each.labels for each in prediction_columns(classifier, texts, review=False, reasons=False)]


def _cut(text: str) -> str:
    from khichdi.text.mojibake import as_written

    text = as_written(text)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"
