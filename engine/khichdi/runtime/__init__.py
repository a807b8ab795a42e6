"""The process that khichdi runs in: its console, threads, devices, workers and optional packages."""
