"""Writing a model folder: the ONNX file, its card, and the sources that it learnt from."""

from dataclasses import replace
from pathlib import Path

from catalogs import CLASSES, POINT_LIKE
from export.checkpoint import Predictions, Record
from export.graphs.package import packaged
from radioclf.model import metrics
from radioclf.model.calibration import calibrated_fields
from radioclf.model.card import WEIGHTS_FILE, Card
from radioclf.model.model import Model
from radioclf.model.probabilities import calibrate
from radioclf.model.trained_on import TrainedOn
from radioclf.system.files import replacing

FIRST_TERMS = (
    "FIRST pixels are copyright University of California, for scholarly, educational and "
    "private non-commercial use (Becker, White & Helfand 1995)."
)


def card_fields(
    preprocessing: str, input_shape: list[int], training: Record, held_out: dict[str, Predictions]
) -> Record:
    """The first of the `held_out` predictions calibrates. Each is scored under its name."""
    fields = calibrated_fields(*next(iter(held_out.values())), CLASSES)
    return fields | {
        "classes": CLASSES,
        "point_like": POINT_LIKE,
        "input_shape": input_shape,
        "preprocessing": preprocessing,
        "training": training | {"terms": FIRST_TERMS},
        "scores": {
            name: metrics.summary(truth, calibrate(raw, **fields["calibration"]), CLASSES)
            for name, (truth, raw) in held_out.items()
        },
    }


def write_model(
    folder: Path, network: bytes, description: str, trained_on: TrainedOn, fields: Record
) -> None:
    """The model takes the folder's name. `fields` are from `card_fields`."""
    bare = Card(name=folder.resolve().name, description=description, sha256="", **fields)
    weights, card = packaged(network, bare)
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / WEIGHTS_FILE) as temporary:
        temporary.write_bytes(weights)
    trained_on.save(folder)
    card.save(folder)
    model = Model(folder)
    replace(model.card, reference=model.reference_outputs().round(5).tolist()).save(folder)
