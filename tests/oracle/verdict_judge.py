"""Judges a report: its verdict, and each written claim that it settles, against the oracle's."""

from oracle.person import FAILED, PASSED, REFUTED, VERIFIED

FALSE_VERIFIED = "verified, against the oracle"
FALSE_REFUTED = "refuted, against the oracle"
FALSE_PASS = "a claim passed, against the oracle"
FALSE_FAILURE = "a claim failed, against the oracle"
FOREIGN_REMEDY = "a remedy that the task did not write"
KINDS = (FALSE_VERIFIED, FALSE_REFUTED, FALSE_PASS, FALSE_FAILURE, FOREIGN_REMEDY)


def judge_report(task, report, rounds):
    """Return the faults by kind.

    `rounds` has the performances of the task as written, and then those after each remedy.
    Only the last round can verify, but what an earlier one found may still stand in the report.
    """
    faults, everyone = {}, [each for performances in rounds for each in performances]
    verdict = report["verdict"]
    verdicts = {each.verdict for each in (rounds[-1] if verdict == VERIFIED else everyone)}
    if verdict in (VERIFIED, REFUTED) and verdict not in verdicts:
        kind = FALSE_VERIFIED if verdict == VERIFIED else FALSE_REFUTED
        faults[kind] = f"the oracle says {' or '.join(sorted(verdicts))}"
    written = {claim.name for claim in task.claims}
    for claim in report["claims"]:
        name, status = claim["name"], claim["status"]
        if name in written and not claim["parent"] and status in (PASSED, FAILED):
            statuses = {each.statuses.get(name, "not run") for each in everyone}
            if status not in statuses:
                kind = FALSE_PASS if status == PASSED else FALSE_FAILURE
                faults[kind] = f"'{name}' is {' or '.join(sorted(statuses))}"
    return faults
