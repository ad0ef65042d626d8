# Fixed bounds that a check puts on a quantity. NaN: unbounded on that side.
string quantity
float64 low
float64 high
string unit
