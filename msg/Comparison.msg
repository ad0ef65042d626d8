# One number that a check compared, with its limits and what the check made of it.
string name          # the measured side, such as vout, spread(vout) or vin - vout
string unit
float64 low          # the interval that the measured side lies in
float64 high
float64 low_limit    # NaN when there is none
float64 high_limit
bool low_strict      # a value exactly on that limit breaks it
bool high_strict
bool fixed_limits    # the limits depend on no reading
float64 margin       # from the middle of the interval to the nearer limit; negative outside, NaN without one
string status        # passed, failed or inconclusive; not_run when it does not count
string scope         # point, total, part (one point of a total), sample (of a `for`) or awaited (of an `eventually`)
Setting[] commanded  # empty for a total
uint32 repeat        # how often the claim's sweep had been in this state before
uint32[] evidence
