from .benchmark import run_benchmark as run_benchmark
from .classifier import Classifier as Classifier
from .counterparts.compare import compare as compare
from .counterparts.hosts import hosts as hosts
from .errors import RadioclfError as RadioclfError
from .images.cache import Cache as Cache
from .images.memory_image import MemoryImage as MemoryImage
from .learning.adapt import adapt as adapt
from .learning.similar import similar as similar
from .model.model import Model as Model
from .publishing.export import export as export
from .remote.search import search_first as search_first
from .result import Result as Result
from .results.results import Results as Results
from .review.evaluation import evaluate as evaluate
from .review.page import write_report as write_report
from .runs.fetch import fetch_cutouts as fetch_cutouts
from .settings import Network as Network
from .sky.positions import Position as Position
from .status import Flag as Flag
from .status import Status as Status
from .tables.choice import ColumnChoice as ColumnChoice

__version__: str
