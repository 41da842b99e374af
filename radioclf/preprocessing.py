"""The preprocessing that a model's card may name."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from radioclf.emission import Emission
from radioclf.views import posed_views

# A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
PREPROCESSING: dict[str, Callable[[Emission], NDArray[np.float32]]] = {"posed-views-1": posed_views}
