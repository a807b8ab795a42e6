"""The older versions of the text rules. Saved models read by them, so these records must never change.

A record holds the switches of `Switches` in which its version differs from today's.
"""

FIRST_TEXT_RULES = 1  # a checkpoint that names no version has this one
TEXT_RULES_OF_OLD_WORD_RULES = 2  # a user's word rule that names none has this one

_SECOND = {"drops_skin_tones": False, "undoes_spoilers": False, "splits_names": False, "joins_spaced_urdu": False}
_FIRST = _SECOND | {
    "drops_accents": False,
    "unifies_urdu": False,
    "undoes_markup": False,
    "splits_hashtags": False,
    "spares_other_alphabets": False,
    "joins_spaced_letters": False,
    "reads_bar_as_danda": False,
    "notes_stretches": False,
    "has_readings": False,
    "has_sound_keys": False,
    "rows_hold_prefixes": False,
    "prunes_rare_grams": False,
    "scales_batches": False,
    "is_named_in_checkpoints": False,
}
OLDER_SWITCHES = {FIRST_TEXT_RULES: _FIRST, 2: _SECOND}
