"""Metrics, paired comparisons and audits."""
