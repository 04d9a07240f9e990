"""What is known of one model: its methods, fitted and measured. stages.py makes it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.fitter import Selection
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.isotonic import ISOTONIC
from tui_calib.calibrators.methods.platt import PLATT
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.calibrators.methods.structured import VECTOR
from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.data.model import Model
from tui_calib.measures.metrics import METRICS
from tui_calib.memo import remembered
from tui_calib.notice import Notice
from tui_calib.numerics import dot, in_parallel
from tui_calib.options.plan import Plan
from tui_calib.options.settings import Settings
from tui_calib.study.evaluator import Evaluator
from tui_calib.study.evidence import Evidence, Gain, measure_uncertainty
from tui_calib.study.outcome import SAVED, Outcome
from tui_calib.study.split import Split


def listed(names: Iterable[str], model: Model, settings: Settings, *more: str) -> list[str]:
    """Of these methods, those that are shown unasked: the classic ones and `more`, or all that the user named."""
    linear = PLATT if PLATT.exists_for(model) else VECTOR
    classic = (RAW.name, SAVED, TEMPERATURE.name, linear.name, ISOTONIC.name, AUTO, SEGMENTS, *more)
    return [name for name in names if settings.methods or name in classic]


@dataclass(frozen=True, eq=False)
class Study:
    """`outcomes` begins with raw. `pending` methods are still to come, and `off` says why others will not.

    `all_rows`, `cross_fitted` and `over_saved` are what the verdict rests on beside the test rows: see
    verdict/grounds.py. `overall` has the raw scores alone, on all rows. `noticed` is what the file's other columns
    show, and `unseen` warns if they could not be read: see analyses/survey/.
    """

    split: Split
    evaluator: Evaluator
    metrics: tuple[str, ...]
    outcomes: Mapping[str, Outcome]
    pending: tuple[str, ...] = ()
    off: Mapping[str, str] = field(default_factory=dict)
    saved: Calibrator | None = None
    base_rate: Outcome | None = None
    selection: Selection | None = None
    evidence: Evidence | None = None
    all_rows: "Study | None" = None
    cross_fitted: Gain | None = None
    over_saved: Gain | None = None
    overall: "Study | None" = None
    noticed: tuple[Notice, ...] = ()
    unseen: tuple[Notice, ...] = ()
    done: bool = False

    @property
    def plan(self) -> Plan:
        return self.split.plan

    @property
    def settings(self) -> Settings:
        return self.plan.settings

    @property
    def judged(self) -> "Study":
        """The study on the rows that the finding rests on: all of them, or its own test rows."""
        return self.all_rows or self

    @property
    def tried(self) -> tuple[str, ...]:
        """The methods that were fitted."""
        return tuple(name for name in self.outcomes if name not in (RAW.name, SAVED))

    @property
    def model(self) -> Model:
        return self.split.every.model

    @property
    def raw(self) -> Outcome:
        return self.outcomes[RAW.name]

    @property
    def baseline(self) -> Outcome:
        """What gains are measured against."""
        return self.base_rate or self.raw

    @property
    def recommended(self) -> str | None:
        """None until that method has been measured, which can be some stages after it was chosen."""
        return self.selection.recommended if self.selection and self.selection.recommended in self.outcomes else None

    @property
    def featured(self) -> str:
        """The method to show when the user has named none."""
        fitted = [name for name in self.outcomes if name != RAW.name]
        return self.recommended or (SAVED if self.saved else fitted[0] if fitted else RAW.name)

    def headline(self, names: Iterable[str]) -> list[str]:
        """Of these methods, those to show first, with the pick."""
        return listed(names, self.model, self.settings, self.featured)

    def only(self, names: Collection[str]) -> "Study":
        """With just these methods, for a table whose marks must be of what it shows."""
        return replace(self, outcomes={name: each for name, each in self.outcomes.items() if name in names})

    def best(self, metric: str) -> list[str]:
        """The methods nearest to the metric's ideal on the test rows, unless all are."""
        ideal = METRICS[metric].ideal
        if ideal is None:
            return []
        gaps = {n: abs(v - ideal) for n, each in self.outcomes.items() if (v := each.metrics.get(metric)) is not None}
        best = [name for name, gap in gaps.items() if gap <= min(gaps.values()) + 1e-12]
        return best if len(best) < len(gaps) else []

    @remembered
    def changed_rows(self, method: str) -> int | None:
        return self.changed_by(self.outcomes[method])

    def changed_by(self, outcome: Outcome) -> int | None:
        """How many test rows of a multiclass model get another class than raw gave them."""
        ours, raw = (each.scored.top_classes if each.scored else None for each in (outcome, self.raw))
        return None if ours is None or raw is None else round(dot(self.split.test.copies, ours != raw))

    def maps_scores(self, method: str) -> bool:
        """Whether the method's calibrator is its `fit.chain` on the score alone, even if folds measured it."""
        outcome = self.outcomes[method]
        return not outcome.fit.rules and (self.split.folds is not None or self.evaluator.is_chain_of_scores(outcome))

    def with_evidence(self) -> "Study":
        if self.settings.no_intervals or not len(self.split.test):
            return self
        outcomes = [*self.outcomes.values(), *filter(None, [self.base_rate])]
        return replace(self, evidence=measure_uncertainty(self.evaluator, outcomes, self.settings.seed))

    def remeasured(self, settings: Settings) -> "Study":
        """Under settings that leave the split and the fits alone. New bins drop the evidence and what rests on it."""
        self.model.require_event(*settings.one_sided)
        settings = replace(settings, split_by_time=self.settings.split_by_time)
        split = replace(self.split, plan=Plan(self.plan.reading, settings))
        if (settings.bins, settings.binning) == (self.settings.bins, self.settings.binning):
            return replace(self, split=split)
        outcomes = in_parallel(lambda outcome: outcome.rebinned(settings), self.outcomes.values())
        base_rate = self.base_rate and self.base_rate.rebinned(settings)
        by_name = {outcome.name: outcome for outcome in outcomes}
        return replace(self, split=split, outcomes=by_name, base_rate=base_rate, evidence=None, all_rows=None)
