"""Each setting takes effect, or a warning says that it does not apply."""

import warnings
from functools import cache

import numpy as np
import pytest
from typer.main import get_command

from khichdi import Classifier
from khichdi.cli import app
from khichdi.settings import FLAGS, LINEAR_SETTINGS, NETWORK_SETTINGS, Settings

OTHER_VALUES = {
    **{"longest_gram": 3, "word_weight": 3, "cost": 2, "bayes_share": 0.1, "smoothing": 5},
    **{"dim": 32, "epochs": 2, "rate": 0.009, "embedding_rate": 0.03, "dropout": 0.1},
}
KINDS = {
    "fast": {"preset": "fast"},
    "default": {},
    "self-trained": {"self_train": True},
    "compact": {"backbone": "compact"},
    "characters": {"backbone": "characters"},
    "pretrained": {"backbone": "bert"},
}


@pytest.fixture(scope="module")
def fit(comments, tiny_checkpoint):
    texts, moods, _ = zip(*comments, strict=True)

    @cache
    def probabilities_and_warnings(kind, *settings, **options):
        options |= {"backbone": tiny_checkpoint("bert")} if kind == "pretrained" else KINDS[kind]
        raw = texts[30:] if kind == "self-trained" else ()
        with warnings.catch_warnings(record=True, action="always") as caught, pytest.MonkeyPatch.context() as patch:
            patch.setattr("khichdi.fit.backbones._LEAST_STEPS", 0)
            model = Classifier(settings=dict(settings), device="cpu", **options).fit(
                texts[:30], moods[:30], unlabelled=raw
            )
        return model.predict_proba(texts[30:]), [
            str(warning.message) for warning in caught if "not apply" in str(warning.message)
        ]

    return probabilities_and_warnings


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", LINEAR_SETTINGS + NETWORK_SETTINGS)
def test_a_setting_changes_the_model_or_gets_a_warning(fit, kind, name):
    usual, no_warnings = fit(kind)
    changed, warned = fit(kind, (name, OTHER_VALUES[name]))
    assert not no_warnings
    assert [name in warning for warning in warned] == [True] * np.array_equal(changed, usual)


def test_a_parameter_wins_over_the_setting_of_its_name_and_says_so(fit):
    both, (warning,) = fit("compact", ("epochs", 5), epochs=2)
    assert np.array_equal(both, fit("compact", ("epochs", 2))[0])
    assert "its own option wins" in warning


@pytest.mark.parametrize("name", FLAGS)
def test_an_option_is_a_parameter_and_a_flag_with_the_declared_default(name):
    (flag,) = (parameter for parameter in get_command(app).commands["train"].params if parameter.name == name)
    assert Classifier().get_params()[name] == flag.default == getattr(Settings, name)
    assert flag.opts == [f"--{name.replace('_', '-')}"]
