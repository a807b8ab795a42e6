"""Word vectors: training them, searching them, and their files."""
