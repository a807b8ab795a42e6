"""Users' files, the catalogue of public sets, and their fixed splits."""
