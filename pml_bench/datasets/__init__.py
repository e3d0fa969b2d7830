"""The catalogue of public datasets, and readers for the files that users bring."""

from pml_bench.datasets.catalogue import DatasetUnavailable, dataset_names
from pml_bench.datasets.dataset import Dataset
from pml_bench.datasets.loading import load
from pml_bench.datasets.preparation import prepare

__all__ = ["Dataset", "DatasetUnavailable", "dataset_names", "load", "prepare"]
