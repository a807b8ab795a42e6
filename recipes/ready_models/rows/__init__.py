"""The rows that the ready filters share: labelled sets, everyday text and written sentences, each in three parts."""
