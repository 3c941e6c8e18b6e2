"""Weight files that ROOT 6.38 made from a toy sample, with TMVA::Reader's answers.

`in_root.py train` makes the archive afresh.
"""

import io
import zipfile
from pathlib import Path

import numpy as np

from tests.models.tmva_xml.in_root import BOOKINGS

ARCHIVE = Path(__file__).with_name("made_by_tmva.zip")
SCRIPT = Path(__file__).with_name("in_root.py")
NAMES = [name for task in BOOKINGS.values() for name in task if not name.startswith("refused")]


def content(name, archive=ARCHIVE):
    with zipfile.ZipFile(archive) as files:
        return files.read(name)


def array(name, archive=ARCHIVE):
    return np.load(io.BytesIO(content(f"{name}.npy", archive))).astype(np.float64)


def assert_responds(score, expected, tolerance=1e-5):
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(score, expected, rtol=0, atol=tolerance * np.ptp(expected))
