"""Several scores, each against its own label: which are off, allowing for their number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tui_calib.data.dataset import Dataset
from tui_calib.data.targets import dataset_of
from tui_calib.measures.metrics.ratios import expected_rate
from tui_calib.measures.uncertainty.multiplicity import holm
from tui_calib.study.study import Study
from tui_calib.study.verdict.advice import verdict
from tui_calib.study.verdict.diagnosis import LEVEL, joint_p_value

_ORDER = ("off", "ok", "too_few", "untested")


@dataclass(frozen=True)
class Target:
    """One raw score on the `rows` that its verdict rests on. `p_value` is the verdict's own, adjusted by Holm.

    `status` is off, ok (no fault is shown), too_few or untested. `finding` is that of the target's own verdict.
    """

    name: str
    label: str
    rows: int
    finding: str | None
    recommended: str | None
    observed: float | None = None
    predicted: float | None = None
    ece: float | None = None
    noise_floor: float | None = None
    p_value: float | None = None
    status: str = "untested"

    @property
    def severity(self) -> float:
        """The ECE beyond its noise floor, over the rate of the rarer outcome: a rare event's ECE is always small."""
        excess = (self.ece or 0.0) - (self.noise_floor or 0.0)
        rates = [min(rate, 1 - rate) for rate in (self.observed, self.predicted) if rate is not None]
        return excess / next(filter(None, rates), 1.0)


def summarise(dataset: Dataset, studies: Sequence[Study]) -> list[Target]:
    """Worst first: those that are off, then the others, each in order of `severity`."""
    found = [_target(study, dataset_of(dataset, study.model).reading.label or "") for study in studies]
    tested = {at: each.p_value for at, each in enumerate(found) if each.p_value is not None}
    for at, p_value in zip(tested, holm(list(tested.values())) if tested else [], strict=True):
        status = "off" if p_value <= LEVEL else "too_few" if found[at].finding == "too_few" else "ok"
        found[at] = replace(found[at], p_value=p_value, status=status)
    return sorted(found, key=lambda each: (_ORDER.index(each.status), -each.severity))


def _target(study: Study, label: str) -> Target:
    """With its p-value not yet adjusted."""
    judged, own = study.judged, verdict(study)
    rows, scored = judged.split.test, judged.raw.scored
    target = Target(study.model.name, label, rows.rows, own.finding if own else None, study.recommended)
    if scored is None or not judged.raw.probabilities:
        return target
    target = replace(target, ece=scored.bins.ece)
    if rows.base_rate is not None:
        target = replace(target, observed=rows.base_rate, predicted=expected_rate(scored.forecast))
    if judged.evidence is None:
        return target
    noise = judged.evidence.noise(judged.raw.name)
    assert noise
    return replace(target, noise_floor=noise.floor, p_value=joint_p_value(scored))
