# One reading, as an interval.
uint32 id
string quantity
Value value
string unit
float64 low   # NaN for a choice
float64 high
string channel
string standing
Setting[] commanded
uint32 epoch
float64 at_s
string note   # what the source adds, such as how many beams were valid
string source_run  # the earlier run that took it; empty if this one did
float64 age_s      # how old it was then, when this run used it
