# The result of a run; the same fields as `cognizer run --json`.
string run
string goal
string verdict     # verified, refuted or inconclusive
string reason
string standing    # the weakest evidence behind the verdict; empty without any
string required_standing
bool repaired
bool safe
string[] unsafe    # controls whose safe state was not confirmed, each with the reason
float64 budget_s
float64 spent_s
float64 safing_s
float64 cost_s     # price of what would settle the open claims; NaN when nothing would
Setting[] settings # the task's settings, remedies applied
Setting[] params   # the task's parameters, as they were set
string subject     # the unit under test
Setting[] meta
uint64 regime      # the version of the store's regime that it started from
string resumes     # the interrupted run that it continues
Recorded[] recorded
ClaimReport[] claims
Cause[] causes
Setting[] permits_wanted  # by control, the `permit` that would let diagnosis tell more
RepairReport[] repairs
Evidence[] evidence
CheckReport[] checks
Decision[] decisions
Consulted[] consultations
