"""Finding ROOT for the tests that need it."""

import os

import pytest

from suite.errors import UnavailableError
from suite.methods.adapters.root_tmva import PYTHON_VARIABLE, root_python


def python_with_root():
    """Skips where there is no ROOT, but fails if one was named and does not work."""
    try:
        return root_python()
    except UnavailableError as error:
        if os.environ.get(PYTHON_VARIABLE):
            raise
        pytest.skip(str(error))
