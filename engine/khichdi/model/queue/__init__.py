"""The rows of a stream that are worth labelling, and the file in which people label them."""
