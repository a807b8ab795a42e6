"""All that these tests take from private modules. When one moves, only this file changes."""


def tokenize_by_version(text, text_rules):
    from khichdi.text.tokens import tokens_of

    return tokens_of(text, text_rules=text_rules)


def tokens_with_punctuation(texts, text_rules):
    """What the classifiers read, by this version of the text rules."""
    from khichdi.text.tokens import sentences_of

    return sentences_of(texts, text_rules=text_rules)


def sound_keys_by_version_2(tokens):
    """Empty for a token that has no sound."""
    from khichdi.text.sounds import sound_keys

    return sound_keys(tokens)


def served_app(folder):
    """What `khichdi serve` runs, with no socket."""
    from khichdi.serving.app import new_app
    from khichdi.serving.reloading import Live
    from khichdi.serving.service import Service

    return new_app(Live(Service.of(folder, "cpu")))


def joshi(data):
    """The train, dev and test rows, each as texts and labels."""
    from khichdi.data.public import splits

    rows = splits.joshi(data)
    return [tuple(zip(*part, strict=True)) for part in (rows.train, rows.dev, rows.test)]


def unrepaired(text):
    from khichdi.text.mojibake import unrepaired

    return unrepaired(text)
