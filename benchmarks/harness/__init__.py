"""What the benchmarks share: data sets, peers, timing and results."""
