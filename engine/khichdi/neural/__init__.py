"""The packed batch, and the parts that a network is made of."""
