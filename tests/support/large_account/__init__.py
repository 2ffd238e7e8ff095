"""An account that has been in use for a year, and every way of reading it.

`planting` works from outside, on a real server. The other modules run in its console.
"""
