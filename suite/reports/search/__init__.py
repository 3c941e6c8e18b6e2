"""A data set as a search for its signal: significance, the gain over cuts, and systematics.

`analysis` has the numbers, `figures` the plots, and `remarks` the sentences and columns.
"""
