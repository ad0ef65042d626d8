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
