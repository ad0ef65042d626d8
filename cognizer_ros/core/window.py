"""What the samples of a watch add up to."""

from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.report import Status
from cognizer_ros.core.unit import Timing


class Window:
    """Is there a start within `eventually` from which the check holds throughout `for`?

    Without `eventually`, the start is the first sample. A sample was taken at some moment between
    its request and its reply, and decides only what is true wherever that moment was.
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
        self._last_asked_s = 0.0
        self._last = self._first_doubt = ""

    def see_sample(self, sample: Trial, status: Status, reason: str) -> None:
        if sample.unseen_s and not self.status:
            self._miss(sample)
        self.see(sample.at_s, status, reason, sample.asked_s)

    def see(self, at_s: float, status: Status, reason: str, asked_s: float | None = None) -> None:
        """Without `asked_s` the moment is exact, as in a recording."""
        if self.status:
            return
        earliest_s = since_s = at_s if asked_s is None else asked_s
        if self._samples:
            self._longest_gap_s = max(self._longest_gap_s, at_s - self._last_at_s)
            # The check may have begun to hold just behind the sample before this one.
            since_s = since_s if asked_s is None else self._last_asked_s
        elif not self._timing.eventually_s and self._unrefuted_since is None:
            self._start_by_s = at_s
        self._samples, self._last_at_s, self._last = self._samples + 1, at_s, reason
        self._last_asked_s = earliest_s
        if status in (Status.INCONCLUSIVE, Status.NOT_RUN):
            self._first_doubt = self._first_doubt or reason
        if status is Status.FAILED:
            self.status = self._judge_failure(earliest_s, at_s)
        else:
            self._leave_unrefuted(since_s)
            self.status = self._judge_other(earliest_s, at_s, passed=status is Status.PASSED)

    def _miss(self, sample: Trial) -> None:
        """Anything may have happened in the gap ahead of `sample`."""
        self._passing_since = None
        self._leave_unrefuted(self._last_asked_s)
        doubt = f"nothing was seen for {sample.unseen_s:.2g} s, up to {sample.at_s:.2f} s"
        self._first_doubt = self._first_doubt or doubt

    def _leave_unrefuted(self, since_s: float) -> None:
        if self._unrefuted_since is None:
            self._unrefuted_since = since_s

    def _judge_failure(self, earliest_s: float, at_s: float) -> Status | None:
        # A counterexample that came in after the stretch had ended may lie outside it.
        since, self._unrefuted_since, self._passing_since = self._unrefuted_since, None, None
        self._may_have_held |= since is not None and at_s - since > self._timing.for_s
        if earliest_s < self._timing.eventually_s:
            return None
        return Status.INCONCLUSIVE if self._may_have_held else Status.FAILED

    def _judge_other(self, earliest_s: float, at_s: float, *, passed: bool) -> Status | None:
        lasting_s = self._timing.for_s
        if not passed:
            self._passing_since = None
        elif self._passing_since is None and at_s <= self._start_by_s:
            self._passing_since = at_s
        since = self._passing_since
        if since is not None and (not lasting_s or earliest_s - since >= lasting_s):
            return Status.PASSED
        assert self._unrefuted_since is not None
        can_pass = since is not None or at_s < self._start_by_s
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
