"""What training from a starting model needs, and a plain fit does not."""
