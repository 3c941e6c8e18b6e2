"""Other libraries' methods, behind the interface of our own."""
