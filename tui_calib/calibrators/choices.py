"""The chains that keep an absent choice at probability 0."""

from tui_calib.calibrators.steps import Affine, Chain, Log, Mixture, Normalise, PerClass, Piecewise, Softmax

UNLIFTED_LOG = Log(1e-300)
"""Takes a probability of 0 to -691, far below any other."""
HOTTEST = 20.0
"""The highest temperature after `UNLIFTED_LOG`. Up to it, what was 0 comes out of the softmax below 2e-15."""
_TO_ZERO = Piecewise((0.0, 1e-13, 2e-13, 1.0), (0.0, 0.0, 2e-13, 1.0))
"""Makes that exactly 0, and moves no probability by more than 1e-13."""


def zeros_restored(classes: int) -> Chain:
    """The end of a chain that began with `UNLIFTED_LOG`."""
    return PerClass((_TO_ZERO,) * classes), Normalise()


def keeps_absent(chain: Chain) -> bool:
    """Whether a multiclass chain gives exactly 0 to an absent choice, and shares the rest as if it were not there."""
    match chain:
        case (Mixture(_, chains),):
            return all(map(keeps_absent, chains))
        case (Softmax(),) | (Normalise(),):
            return True
        case (Affine(scale), Softmax()):
            return scale > 0
        case (log, Affine(scale), Softmax(), PerClass(curves), Normalise()):
            return log == UNLIFTED_LOG and scale >= 1 / HOTTEST and set(curves) == {_TO_ZERO}
    return False
