"""No calibration: the model's own probabilities."""

from tui_calib.calibrators.methods.method import Fit, Method, Sample
from tui_calib.calibrators.steps import Chain, Normalise, Sigmoid, Softmax
from tui_calib.data.predictions import Model


def raw_chain(model: Model) -> Chain:
    """From scores to the probabilities that they claim to be. Not for the kind `score`."""
    if model.kind == "logit":
        return (Softmax(),) if model.multiclass else (Sigmoid(),)
    return (Normalise(),) if model.multiclass else ()


def _fit(sample: Sample) -> Fit:
    return Fit(sample.to_probability)


RAW = Method("raw", "The scores as they are. Right when nothing beats them.", _fit, _fit)
