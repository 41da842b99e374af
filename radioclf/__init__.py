"""Classify VLA FIRST radio sources as Compact, FRI, FRII or Bent. Start from `Classifier`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from radioclf.benchmark import run_benchmark as run_benchmark
    from radioclf.classifier import Classifier as Classifier
    from radioclf.counterparts.compare import compare as compare
    from radioclf.counterparts.hosts import hosts as hosts
    from radioclf.errors import RadioclfError as RadioclfError
    from radioclf.images.cache import Cache as Cache
    from radioclf.learning.adapt import adapt as adapt
    from radioclf.learning.similar import similar as similar
    from radioclf.model.model import Model as Model
    from radioclf.publishing.export import export as export
    from radioclf.remote.search import search_first as search_first
    from radioclf.result import Result as Result
    from radioclf.results.results import Results as Results
    from radioclf.review.evaluation import evaluate as evaluate
    from radioclf.review.page import write_report as write_report
    from radioclf.runs.fetch import fetch_cutouts as fetch_cutouts
    from radioclf.settings import Network as Network
    from radioclf.sky.positions import Position as Position
    from radioclf.status import Flag as Flag
    from radioclf.status import Status as Status
    from radioclf.tables.choice import ColumnChoice as ColumnChoice

__version__ = "0.5.0"

# Each is imported on first use, so that the command line starts quickly.
_MODULES = {
    "benchmark": ["run_benchmark"],
    "classifier": ["Classifier"],
    "counterparts.compare": ["compare"],
    "counterparts.hosts": ["hosts"],
    "errors": ["RadioclfError"],
    "images.cache": ["Cache"],
    "learning.adapt": ["adapt"],
    "learning.similar": ["similar"],
    "model.model": ["Model"],
    "publishing.export": ["export"],
    "remote.search": ["search_first"],
    "result": ["Result"],
    "review.evaluation": ["evaluate"],
    "review.page": ["write_report"],
    "runs.fetch": ["fetch_cutouts"],
    "results.results": ["Results"],
    "settings": ["Network"],
    "sky.positions": ["Position"],
    "status": ["Flag", "Status"],
    "tables.choice": ["ColumnChoice"],
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'radioclf' has no attribute {name!r}")
    return getattr(import_module(f"radioclf.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
