"""The public estimators and functions. They check their arguments, and call `fit` and `model`."""
