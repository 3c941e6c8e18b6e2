"""The nuisances that a study declares for a data set, and the distorted samples that they give.

Declaring them reads no event and imports no library that does.
"""

from suite.datasets.nuisances.source import WithNuisances, with_nuisances

__all__ = ["WithNuisances", "with_nuisances"]
