"""No calibration: the model's own probabilities."""

from tui_calib.calibrators.methods.method import Fit, Method, Sample
from tui_calib.calibrators.steps import Chain, Normalise, Sigmoid, Softmax, chain_width
from tui_calib.data.model import Model


def raw_chain(model: Model) -> Chain:
    """From scores to the probabilities that they claim to be. Not for the kind `score`."""
    if chain_width(model) == 1:
        return (Sigmoid(),) if model.kind == "logit" else ()
    return (Softmax(),) if model.kind == "logit" else (Normalise(),)


def _fit(sample: Sample) -> Fit:
    return Fit(sample.to_probability)


RAW = Method("raw", "The scores as they are. Right when nothing beats them.", _fit, _fit, keeps_absent=True)
