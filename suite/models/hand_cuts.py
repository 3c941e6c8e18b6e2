"""A ROOT selection as a model, which scores 1 where it holds and 0 elsewhere."""

import numpy as np

from suite.methods.booking import Booking
from suite.models.trained import TrainedModel


def hand_cuts_model(selection: str) -> TrainedModel:
    """Its one variable is the selection, and its one cut asks that this be true."""
    booking = Booking("cuts", search="fixed", cut_min=[0.5])
    return TrainedModel(
        name="hand cuts",
        bookings=[booking.fit(np.array([[0.0], [1.0]]), np.array([0, 1]))],
        variables=[("the selection", f"({selection}) != 0")],
        class_names=("background", "signal"),
        thresholds=[0.5],
    )
