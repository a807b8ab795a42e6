"""The speller behind `khichdi.respell`."""
