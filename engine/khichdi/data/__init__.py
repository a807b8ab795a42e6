"""Users' tables and tagged text, as examples to learn from or score on."""
