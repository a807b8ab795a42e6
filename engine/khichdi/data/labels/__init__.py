"""From the cells of a label column to targets."""
