"""The keys that hold on every screen with a diagram: its axes and its bins."""

from dataclasses import replace

from tui_calib.tui.session import Session

_BIN_COUNTS = (2, 3, 5, 7, 10, 15, 20, 30, 50, 100)


class DiagramKeys:
    """The actions of `actions.AXES`, for a screen that has a session."""

    session: Session

    def action_flip(self, name: str) -> None:
        style = self.session.style
        self.session.choose(style=replace(style, **{name: not getattr(style, name)}))  # type: ignore[arg-type]

    def action_view(self, view: str) -> None:
        style = self.session.style
        self.session.choose(style=replace(style, view="reliability" if style.view == view else view))

    def action_bins(self, by: int) -> None:
        settings = self.session.request.settings
        further = [count for count in _BIN_COUNTS[::by] if (count - settings.bins) * by > 0]
        if further:
            self.session.change(replace(settings, bins=further[0]))

    def action_binning(self) -> None:
        settings = self.session.request.settings
        self.session.change(replace(settings, binning="quantile" if settings.binning == "uniform" else "uniform"))
