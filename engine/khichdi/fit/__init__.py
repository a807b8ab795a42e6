"""From examples and settings to a model. Predicting imports nothing from here."""
