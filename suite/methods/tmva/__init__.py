"""TMVA's bookings, turned into our kinds of method and their options."""
