# One priced way to get at an open item.
string route     # look, act or descend
string channel   # or the backbone of a descent
float64 price_s  # NaN when not known beforehand
bool available
