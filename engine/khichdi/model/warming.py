"""Running every kernel that a model may need, so that none is compiled when a user waits."""

from khichdi.model.model import Model
from khichdi.model.predictions import prediction_columns
from khichdi.model.windows import Windows
from khichdi.rules.rule import Rule
from khichdi.rules.rules import Rules
from khichdi.tagging.tagger import WordTagger
from khichdi.text.scripts import main_scripts
from khichdi_kernels.compiling import stop_running_plain

# Some kernels run only for a text of some kind: in another script, disguised, damaged, long or empty.
FIRST_TEXTS = [
    "kya mast movie hai yaar 🔥 @you #film",
    "ये फ़िल्म शानदार है",
    "படம் அருமை, ভালো, بہت اچھا, ಚೆನ್ನಾಗಿದೆ",
    "b4kw@s m o v i e, b.a.k.w.a.s maaaast b*kwas bаkwаs",
    "<b>mast</b> &amp; à¤¤à¥‚ ????",
    "mast movie hai. " * 30,
    "",
]
_RULES = Rules([Rule("hai"), Rule("mast movie", 0, 0), Rule("bakwas", 0, 0, across_scripts=True)])


def warm(model: Model | WordTagger) -> None:
    """For predictions, reviews and reasons, and for any rules that the model may be given later."""
    stop_running_plain()
    if isinstance(model, Model):
        for variant in (model, model.with_rules(_RULES)):
            prediction_columns(variant, FIRST_TEXTS, review=True, reasons=True)
        warm_scorers(model)
        # Most trained models choose a scorer by script, for their windows too, though a ready one may not.
        main_scripts(Windows.of(FIRST_TEXTS, model.ensemble.text_rules).batch)
    tagger = model.ensemble.tagger if isinstance(model, Model) else model
    if tagger:
        tagger.tag_texts(FIRST_TEXTS)
        tagger.probabilities([text.split() for text in FIRST_TEXTS])


def warm_scorers(model: Model) -> None:
    """A cascade may spare its networks every one of the first texts."""
    for scorer in model.lineage()[-1].ensemble.scorers:
        scorer.scores(FIRST_TEXTS)
