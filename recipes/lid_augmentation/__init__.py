"""Whether word-level language tags help a classifier: the study of Takawane et al. (2023)."""
