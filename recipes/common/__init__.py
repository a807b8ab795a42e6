"""What several recipes share: a grid of training runs, time estimates, paired comparisons and plots."""
