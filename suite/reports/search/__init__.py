"""A data set as a search for its signal: significance, the gain over cuts, and systematics.

`analysis` has the numbers, and `remarks` the sentences and columns that are made of them.
"""
