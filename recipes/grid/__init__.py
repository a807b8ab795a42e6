"""What recipes that train a grid of cells have in common: records that resume, time estimates, paired comparisons."""
