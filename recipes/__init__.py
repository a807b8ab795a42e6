"""One module per experiment. A recipe only arranges the engine's parts."""
