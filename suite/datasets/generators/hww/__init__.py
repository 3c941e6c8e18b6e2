"""A four-vector generator and detector for the search for H → WW → μνμν."""
