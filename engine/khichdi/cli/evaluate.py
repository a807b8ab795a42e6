"""`khichdi evaluate`"""

from dataclasses import replace
from typing import Annotated

from typer import Option

from khichdi.cli.common.naming import name_model
from khichdi.cli.common.running import DeviceOption, ModelArgument, open_on
from khichdi.cli.common.scoring import AsJson, File, Most, ReportOption, publish_cards, read_labelled, scorecards
from khichdi.cli.common.tables import LabelOption, MapOption, MoreFiles, TextOption, reads_tables
from khichdi.console import note
from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.storage.files import check_report


@reads_tables
def evaluate(
    model: ModelArgument,
    file: File,
    more: MoreFiles = None,
    *,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    as_json: AsJson = False,
    report: ReportOption = None,
    most: Most = 25,
    robustness: Annotated[bool, Option("--robustness", help="Score the texts again under each disguise.")] = False,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Score a model on labelled rows. The report adds its most confident mistakes."""
    from khichdi.data.batches import in_batches
    from khichdi.data.files import name_of
    from khichdi.evaluation.disguises import DISGUISES, disguised
    from khichdi.model.evidence import Evidence

    if report:
        check_report(report, file, *more or [])
    classifier = open_on(device, model)
    examples = read_labelled([file, *(more or [])], "test", layout, text, label, renames, classifier)
    cards = scorecards(classifier, examples, "labelled")
    if not cards:
        raise InputError(f"{name_of(file)} has no labelled row")
    for name in DISGUISES if robustness else []:
        again = scorecards(classifier, replace(examples, texts=disguised(examples.texts, name)), name)
        for card, other in zip(cards, again, strict=True):
            card.disguised[name] = other.confusion.macro_f1
    publish_cards(cards, examples, file, about=name_model(model, classifier), as_json=as_json, report=report, most=most)
    evidence = Evidence(classifier.ensemble.quickest)
    for batch in in_batches(examples.texts, len):
        evidence.gaps(batch)
    note(*evidence.notes(repaired=layout.repair))
