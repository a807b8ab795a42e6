"""Results as people read them, on a terminal or in an HTML report."""
