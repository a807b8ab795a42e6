"""`khichdi lid train`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from khichdi.cli.common.options import DeviceOption, OutModelOption, ReplaceOption, SeedOption
from khichdi.cli.common.saving import keeping_report_access
from khichdi.cli.common.tables import MapOption, reads_tables
from khichdi.cli.common.tagging import File, SentenceOption, TagOption, WordOption, read_words
from khichdi.runtime.workers import join
from khichdi.settings import Layout, Settings

if TYPE_CHECKING:
    from khichdi.data.tagged.sentences import TaggedText
    from khichdi.evaluation.scorecard import Scorecard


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
    from khichdi.evaluation.scorecard import score_tagger
    from khichdi.reports.sections import Terminal, show_summary, show_unscored
    from khichdi.reports.training import tagger_report
    from khichdi.storage.folder import REPORT, check_can_write
    from khichdi.storage.replacing_models import check_same_kind, locked_or_set_aside

    join(device)
    check_can_write(out)
    if not replace:
        check_same_kind(out, "tagger")
    columns = Columns(word, tag, sentence)
    text = read_words(file, "train", layout, columns, renames=renames)
    dev_text = None
    if dev:
        dev_layout = layout_for(layout, file, dev)
        dev_text = read_words(dev, "dev", dev_layout, columns, renames=renames, known_tags=text.tag_set)

    from khichdi.fit.tagger import fit_tagger  # torch is slow to import, so mistakes are found first

    settings = Settings(epochs=epochs, seed=seed, device=device)
    tagger = fit_tagger(text, settings, "Training,")
    with locked_or_set_aside(out, tagger.save), keeping_report_access(out):  # until its report is beside it
        if not replace:
            check_same_kind(out, "tagger")
        tagger.save(out)
        card = score_tagger(tagger, dev_text, "dev") if dev_text else _held_out_card(text, settings)
        tagger_report(out, card, word_count=len(text.words.texts), seed=seed).save(out / REPORT)
    if card:
        show_summary(Terminal(), card)
    else:
        show_unscored([Terminal()])
    print(f"\nThe tagger and {REPORT} are in {out}")


def _held_out_card(text: "TaggedText", settings: Settings) -> "Scorecard | None":
    """Of a second tagger, so that the saved one learns from every sentence."""
    from khichdi.evaluation.scorecard import score_tagger
    from khichdi.fit.tagger import fit_tagger, hold_out

    parts = hold_out(text, settings.seed)
    if not parts:
        return None
    training, held_out = parts
    return score_tagger(fit_tagger(training, settings, "Without the held-out tenth,"), held_out, "held-out")
