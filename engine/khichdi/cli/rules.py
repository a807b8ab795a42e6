"""`khichdi rules`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from khichdi.cli.common.options import ChangedModelOption, DeviceOption, ModelArgument, ReplaceOption, open_on
from khichdi.cli.common.scoring import Most
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout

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
    from khichdi.fit.model_edits import editing_model
    from khichdi.fit.rule_edits import RuleEdits
    from khichdi.model.folders import open_classifier
    from khichdi.reports.rules import print_changed_answers, print_rules, report_rules
    from khichdi.rules.lists import RuleList, read_rule_list
    from khichdi.rules.rules import Rules

    is_flagging = bool(flag or flag_file)
    is_ignoring = bool(ignore or ignore_file)
    is_removing = bool(remove or remove_file)
    has_change = is_flagging or is_ignoring or is_removing or bool(copy_from)
    if task and not (is_flagging or is_removing):
        raise InputError("--task goes with --flag or --remove: an ignored word is absent for every task")
    if across_scripts and not (is_flagging or is_ignoring):
        raise InputError("--across-scripts goes with --flag or --ignore")
    if out and on:
        raise InputError("--on saves nothing: leave out --out")
    if out and not has_change:
        raise InputError("--out needs a change to the rules")

    def gathered(phrases: _Phrases, files: _Files) -> RuleList:
        """The options that describe a file are for --on, or else for the lists."""
        found = RuleList(phrases=phrases or [])
        for file in files or []:
            described = on or (flag_file or ignore_file or files or [])[0]
            found += read_rule_list(file, layout_for(layout, described, file), column=None if on else text)
        return found

    edits = RuleEdits(
        copy_from=copy_from,
        removed=gathered(remove, remove_file),
        flagged=gathered(flag, flag_file),
        ignored=gathered(ignore, ignore_file),
        label=label,
        task=task,
        across_scripts=across_scripts,
    )
    if (edits.flagged.phrases and label is None) or (label is not None and not is_flagging):
        raise InputError("--flag and --as go together: --flag WORD --as CLASS")
    if (edits.flagged.rules or edits.ignored.rules) and (label is not None or across_scripts):
        note("A listing's rows keep their own action, class and way of matching")

    if on:
        saved = open_on(device, model)
        rows = raw_rows(sources_of([on], "dev", layout, text), saved.origin.text_column)
        note(*rows.notes)
        before = saved if has_change else saved.with_rules(Rules())
        print_changed_answers(rows, before=before, after=edits.applied_to(saved), most=most)
        note("Nothing was saved: leave out --on to save" if has_change else "That is what the saved rules do")
    elif has_change:
        with editing_model(model, out=out, replace=replace) as edit:
            changed = edits.applied_to(edit.model)
            edit.save(changed)
            report_rules(edit.folder, changed)
        old, new = set(edit.model.rules), set(changed.rules)
        print(f"Added {len(new - old):,} and removed {len(old - new):,}. Rules in {edit.folder}: {len(new):,}")
    else:
        saved = open_classifier(model)
        if saved.rules:
            print_rules(saved, raw_cells=layout.raw_cells)
        else:
            note("The model has no rules: add one with --flag WORD --as CLASS, or --ignore WORD")
