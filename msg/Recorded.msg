# A value that the task keeps, at one point of one claim or across its sweep.
string name
string claim         # empty for the task's own
Value value          # the middle of its interval
string unit
float64 low          # NaN for a choice, or with no value
float64 high
string standing      # the weakest of its readings
Setting[] commanded  # empty across a sweep
uint32[] evidence
string reason        # why there is no value
