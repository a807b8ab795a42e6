"""Hindi and Bengali hate speech, and transfer from the one to the other (Phung and Cloos 2022)."""
