"""`suite init`: look at a user's files, and draft a commented study that runs as it is."""
