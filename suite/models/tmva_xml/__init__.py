"""TMVA's XML weight files, read into our own models and written from them, without ROOT."""

from suite.models.tmva_xml.document import Variable
from suite.models.tmva_xml.reading import WeightFile, read_weights
from suite.models.tmva_xml.writing import write_weights

__all__ = ["Variable", "WeightFile", "read_weights", "write_weights"]
