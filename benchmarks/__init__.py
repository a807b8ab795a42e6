"""Speed and quality, each beside a well-configured peer in the same run."""
