"""What an analysis declares about itself. The results, the JSON, the report and the app know nothing more."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from tui_calib.data.model import Model
from tui_calib.errors import CalibrationError
from tui_calib.measures.metrics import Scored
from tui_calib.mention import option
from tui_calib.options.settings import Settings
from tui_calib.study.study import Study

T = TypeVar("T")
Json = dict[str, Any]


@dataclass(frozen=True)
class Analysis(Generic[T]):
    """One question about a study. The callables that take a string beside it are given the name of a method."""

    name: str
    """Also the name of its file in views/sections/ and of its page in the app."""
    compute: Callable[[Study, str], T]
    asked: Callable[[Study, str], object]
    """Whether a report includes it, where it applies."""
    document: Callable[[T, str], Json] = lambda _found, _method: {}
    """The keys that it adds to its model in the JSON."""
    method_document: Callable[[Study, str], Json] = lambda _study, _method: {}
    """The keys that it adds to every method in the JSON."""
    warnings: Callable[[Study, str], Iterable[str]] = lambda _study, _method: ()
    refusal: Callable[[Model], str] = lambda _model: ""
    """Why it does not apply to this model; empty where it does."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Its options in `Settings`, with the values that the app offers first."""
    column: str = ""
    """The option in `Reading` that names the column it needs."""
    needs: str = ""
    """Those settings or that column, in a few words."""
    by_method: bool = True
    """Whether it depends on the method."""
    comes_unasked: bool = False
    shows_warnings: bool = False
    """Whether its page in the app lists the report's warnings: for one whose settings change the rows of the fit."""

    def applies(self, model: Model) -> bool:
        return not self.refusal(model)

    def check(self, model: Model) -> None:
        if reason := self.refusal(model):
            raise CalibrationError(reason)

    def is_set(self, settings: Settings) -> bool:
        """Whether the user gave any of its settings."""
        return any(getattr(settings, name) for name in self.settings)

    def is_wanted(self, study: Study, method: str) -> bool:
        return self.applies(study.model) and bool(self.asked(study, method))

    def is_requested(self, study: Study) -> bool:
        """Whether it is wanted for the sake of an option, and not only for a full report."""
        return not self.comes_unasked or self.is_set(study.settings)

    def run(self, study: Study, method: str) -> T:
        self.check(study.model)
        return self.compute(study, method)


def entries(found: object, *names: str) -> Json:
    """The attributes that the JSON holds under their own names."""
    return {name: getattr(found, name) for name in names}


def needs_one_score(reason: str) -> Callable[[Model], str]:
    """The `refusal` of an analysis that has no meaning for three or more classes."""
    return lambda model: f"{reason}, and this model has {len(model.classes)} classes." if model.multiclass else ""


def require_test_probabilities(study: Study, method: str, subject: str) -> Scored:
    """The method's probabilities on the test rows. `subject` begins the refusal, as in "Costs need"."""
    outcome = study.outcomes[method]
    if not (outcome.probabilities and outcome.scored):
        raise CalibrationError(
            f"{subject} probabilities and test rows: fit a method, with {option('holdout')} between 0 and 1."
        )
    return outcome.scored
