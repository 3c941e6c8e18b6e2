"""What hardware a library can train on, asked of the drivers themselves.

Starting a driver breaks it for every process forked afterwards, so nothing here runs on import.
"""
