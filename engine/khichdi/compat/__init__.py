"""All that only older stored files need."""
