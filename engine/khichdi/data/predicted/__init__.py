"""Files of any system's predictions, and matching their rows with labelled ones."""
