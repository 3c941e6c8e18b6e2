"""Running cells, each in its own process, and measuring what they cost."""
