"""`khichdi lid evaluate`"""

from pathlib import Path

from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.options import DeviceOption
from khichdi.cli.common.scoring import AsJson, Most, ReportOption, publish
from khichdi.cli.common.tables import MapOption, reads_tables
from khichdi.cli.common.tagging import File, Model, SentenceOption, TagOption, WordOption, open_tagger_on, read_words
from khichdi.settings import Layout


@reads_tables
def evaluate(
    model: Model,
    file: File,
    *,
    word: WordOption = None,
    tag: TagOption = None,
    sentence: SentenceOption = None,
    renames: MapOption = None,
    as_json: AsJson = False,
    report: ReportOption = None,
    most: Most = 25,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Score a tagger on tagged words. The report adds its most confident mistakes."""
    from khichdi.data.tagged.files import Columns
    from khichdi.evaluation.scorecard import score_tagger
    from khichdi.reports.results import Evaluation

    if report:
        check_report(report, file, Path(model))
    tagger = open_tagger_on(device, model)
    text = read_words(file, "test", layout, Columns(word, tag, sentence), renames=renames, known_tags=tagger.tags)
    card = score_tagger(tagger, text, "labelled")
    result = Evaluation.of(f"Tagger: {model}.", text.words, [card], most=most)
    publish(result, text.words, file, as_json=as_json, report=report)
