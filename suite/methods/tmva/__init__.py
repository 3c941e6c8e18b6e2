"""TMVA's bookings, turned into our kinds of method and their options."""

from suite.methods.tmva.translation import Translation, translate_booking

__all__ = ["Translation", "translate_booking"]
