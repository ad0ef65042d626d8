# One thing that can be set.
string device
string name
string unit
string[] choices    # empty for a number
float64 low
float64 high
float64 resolution  # 0: any value in range
Value safe          # no value: the control stays as it is
float64 settle_s
float64 max_time_s  # the longest that it may be away from safe; 0: no limit
string[] affects    # quantities that a `do` or remedy on it outdates; empty: all
float64 price_s     # settling included
bool open_to_models  # a language model may set it, unasked
bool read_back      # observing its name tells whether the setting still stands
string role
string group
