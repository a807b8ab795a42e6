"""Word translation from Hindi to Bengali: the probe of Phung and Cloos (2022), and a measured test."""
