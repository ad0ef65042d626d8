# What a control is commanded to be. It is not evidence that it became so.
string control
Value value
string unit
