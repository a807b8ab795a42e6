"""The catalogue of public data sets, their download and their fixed splits."""
