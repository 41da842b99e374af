"""Classify VLA FIRST radio sources as Compact, FRI, FRII or Bent. Start from `Classifier`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from radioclf.classifier import Classifier
    from radioclf.errors import RadioclfError
    from radioclf.learning.adapt import adapt
    from radioclf.learning.similar import similar
    from radioclf.remote.search import search_first
    from radioclf.result import Result
    from radioclf.review.evaluation import evaluate
    from radioclf.review.page import write_report
    from radioclf.runs.fetch import fetch_cutouts
    from radioclf.runs.results import Results
    from radioclf.settings import Network
    from radioclf.sky.positions import Position
    from radioclf.status import Flag, Status
    from radioclf.tables.choice import ColumnChoice

__version__ = "0.4.0"
__all__ = [
    "Classifier",
    "ColumnChoice",
    "Flag",
    "Network",
    "Position",
    "RadioclfError",
    "Result",
    "Results",
    "Status",
    "adapt",
    "evaluate",
    "fetch_cutouts",
    "search_first",
    "similar",
    "write_report",
]

# Each is imported on first use, so that the command line starts quickly.
_MODULES = {
    "Classifier": "classifier",
    "ColumnChoice": "tables.choice",
    "Flag": "status",
    "Network": "settings",
    "Position": "sky.positions",
    "RadioclfError": "errors",
    "Result": "result",
    "Results": "runs.results",
    "Status": "status",
    "adapt": "learning.adapt",
    "evaluate": "review.evaluation",
    "fetch_cutouts": "runs.fetch",
    "search_first": "remote.search",
    "similar": "learning.similar",
    "write_report": "review.page",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'radioclf' has no attribute {name!r}")
    return getattr(import_module(f"radioclf.{_MODULES[name]}"), name)
