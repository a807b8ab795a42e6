"""What else Phung and Cloos (2022) tried on Hindi, each against their enhanced pipeline."""
