"""The text rules: from raw text to normalised tokens with offsets.

A model stores `text_rules`, the number of the version that trained it, and reads by that version for ever. So a change
to what any text becomes is a new switch in a new version. Code asks for a version's switch, and never compares numbers.
"""

from functools import cache
from typing import NamedTuple

from khichdi.compat.text_rules import OLDER_SWITCHES

LATEST_TEXT_RULES = 3


class Switches(NamedTuple):
    """What one version of the text rules does. The defaults are today's. Compiled code reads the same record."""

    # Characters
    drops_accents: bool = True  # of Latin letters, and their strokes
    unifies_urdu: bool = True  # Arabic letters become Urdu's, and optional vowel marks go
    drops_skin_tones: bool = True

    # Tokens
    undoes_markup: bool = True
    undoes_spoilers: bool = True  # a chat's ||bars||
    splits_hashtags: bool = True
    splits_names: bool = True  # KillAll, Randhir1985; and the underscore of kill_all is no token
    spares_other_alphabets: bool = True  # honest Russian or Greek is not read as Latin look-alikes
    joins_spaced_letters: bool = True  # i d i o t
    reads_bar_as_danda: bool = True  # so that it joins no two syllables
    notes_stretches: bool = True  # goood may be good

    # What a model makes of tokens
    has_readings: bool = True  # of the disguises that need a vocabulary
    joins_spaced_urdu: bool = True  # one of those readings
    has_sound_keys: bool = True
    rows_hold_prefixes: bool = True  # an n-gram's row in the linear model is summed with its prefixes' rows

    # Training, which must repeat for a recipe's scores and for a run that is resumed
    prunes_rare_grams: bool = True
    scales_batches: bool = True  # with the number of rows
    is_named_in_checkpoints: bool = True


@cache
def switches_of(text_rules: int) -> Switches:
    if text_rules == LATEST_TEXT_RULES:
        return Switches()
    return Switches(**OLDER_SWITCHES[text_rules])
