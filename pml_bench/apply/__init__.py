"""Clean a user's tags, fit a model to them, and label new rows."""

from pml_bench.apply.cleaning import Cleaning, clean
from pml_bench.apply.model import Model
from pml_bench.apply.predicting import fit, predict

__all__ = ["Cleaning", "Model", "clean", "fit", "predict"]
