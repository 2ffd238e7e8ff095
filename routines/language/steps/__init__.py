"""One class for each kind of step: its keys, parsing, checks, bound, canonical form and words."""
