"""A user's word rules, which correct a trained model: phrases that force a class, and phrases that count as absent.

`rule` has one of them, and `rules` all that a model has. `findings` is what they do to texts, and `editing` changes
them. The other modules find phrases quickly.
"""
