"""`khichdi lid train`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from khichdi.cli.common.running import DeviceOption, OutModelOption, ReplaceOption, SeedOption
from khichdi.cli.common.saving import keeping_report_access
from khichdi.cli.common.tables import MapOption, reads_tables
from khichdi.cli.common.tagging import File, SentenceOption, TagOption, WordOption, read_words
from khichdi.runtime.packages import require
from khichdi.runtime.workers import join
from khichdi.settings import Layout, Settings


@reads_tables
def train(
    file: File,
    *,
    out: OutModelOption,
    dev: Annotated[Path | None, Option(metavar="FILE", help="Sentences to score on. Never trained on.")] = None,
    word: WordOption = None,
    tag: TagOption = None,
    sentence: SentenceOption = None,
    renames: MapOption = None,
    epochs: Annotated[int | None, Option(min=1, max=1000, metavar="N", help="By default from the size.")] = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    replace: ReplaceOption = False,
    layout: Layout,
) -> None:
    """Train a tagger for any set of tags."""
    from khichdi.data.sources import layout_for
    from khichdi.data.tagged.files import Columns
    from khichdi.storage.folder import REPORT, check_can_write
    from khichdi.storage.replacing_models import check_same_kind, locked_or_set_aside

    join(device)
    require("matplotlib")
    check_can_write(out)
    if not replace:
        check_same_kind(out, "tagger")
    columns = Columns(word, tag, sentence)
    text = read_words(file, "train", layout, columns, renames)
    scored = read_words(dev, "dev", layout_for(layout, file, dev), columns, renames, text.tag_set) if dev else None

    from khichdi.evaluation.scorecard import score_tagger
    from khichdi.fit.tagger import fit_tagger, hold_out
    from khichdi.reports.report import Report
    from khichdi.reports.sections import Terminal, report_card, show_summary, show_unscored

    settings = Settings(epochs=epochs, seed=seed, device=device)
    tagger = fit_tagger(text, settings, "Training,")
    with locked_or_set_aside(out, tagger.save), keeping_report_access(out):  # until its report is beside it
        if not replace:
            check_same_kind(out, "tagger")
        tagger.save(out)
        report = Report("Training report", f"Tagger: {out}.")
        report.paragraph(f"A tagger, trained on {len(text.words.texts):,} words with seed {seed}.")
        card = score_tagger(tagger, scored, "dev") if scored else None
        if not card and (parts := hold_out(text, seed)):
            report.paragraph("The scores are of a second tagger, trained without a tenth of the sentences.")
            card = score_tagger(fit_tagger(parts[0], settings, "Without the held-out tenth,"), parts[1], "held-out")
        if card:
            report_card(report, card)
        else:
            show_unscored([report])
        report.save(out / REPORT)
    if card:
        show_summary(Terminal(), card)
    else:
        show_unscored([Terminal()])
    print(f"\nThe tagger and {REPORT} are in {out}")
