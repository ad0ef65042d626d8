"""What the samples of a watch add up to."""

from cognizer_ros.core.report import Status
from cognizer_ros.core.unit import Timing


class Window:
    """Is there a start within `eventually` from which the check holds throughout `for`?

    Without `eventually`, the start is the first sample.
    """

    def __init__(self, timing: Timing) -> None:
        self.status: Status | None = None
        """None while more samples could change it."""
        self._timing = timing
        self._start_by_s = timing.eventually_s
        self._passing_since: float | None = None
        self._unrefuted_since: float | None = None
        self._may_have_held = False
        self._samples, self._last_at_s, self._longest_gap_s = 0, 0.0, 0.0
        self._last = self._first_doubt = ""

    def see(self, at_s: float, status: Status, reason: str) -> None:
        if self.status:
            return
        if self._samples:
            self._longest_gap_s = max(self._longest_gap_s, at_s - self._last_at_s)
        elif not self._timing.eventually_s:
            self._start_by_s = at_s
        self._samples, self._last_at_s, self._last = self._samples + 1, at_s, reason
        if status in (Status.INCONCLUSIVE, Status.NOT_RUN):
            self._first_doubt = self._first_doubt or reason
        self.status = self._judge(at_s, status)

    def _judge(self, at_s: float, status: Status) -> Status | None:
        lasting_s = self._timing.for_s
        if status is not Status.PASSED:
            self._passing_since = None
        elif self._passing_since is None and at_s <= self._start_by_s:
            self._passing_since = at_s
        if self._passing_since is not None and at_s - self._passing_since >= lasting_s:
            return Status.PASSED

        if status is Status.FAILED:
            # A counterexample that came in after the stretch had ended may lie outside it.
            since, self._unrefuted_since = self._unrefuted_since, None
            self._may_have_held |= since is not None and at_s - since > lasting_s
            if at_s < self._start_by_s:
                return None
            return Status.INCONCLUSIVE if self._may_have_held else Status.FAILED
        if self._unrefuted_since is None:
            self._unrefuted_since = at_s
        can_pass = self._passing_since is not None or at_s < self._start_by_s
        can_fail = not self._may_have_held and at_s - self._unrefuted_since < lasting_s
        return None if can_pass or can_fail else Status.INCONCLUSIVE

    @property
    def reason(self) -> str:
        samples = f"{self._samples} samples, at most {self._longest_gap_s:.2g} s apart"
        when = f"after {self._last_at_s:.2f} s" + (f"; {samples}" if self._samples > 1 else "")
        if self.status and self.status.is_settled:
            return f"{self._last} ({when})"
        if self.status is None:
            return f"{self._last} (the watch ended early, {when})"
        return self._first_doubt or f"{self._last}, but too near the time limit to tell ({when})"
