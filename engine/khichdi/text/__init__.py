"""The text rules: from raw text to normalised tokens with offsets.

A model stores the version of the rules that trained it, and reads by that version for ever. So a change to what any
text becomes is a new version, and the old ones stay. Version 2 undoes markup and more disguises, and adds sound keys.
"""

FIRST_RULES, LATEST_RULES = 1, 2
