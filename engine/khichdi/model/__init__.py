"""A trained classifier: scorers → ensemble → calibration → decision, and the reasons for a prediction."""
