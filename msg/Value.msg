# A number in the unit of its channel or control, or one of its choices.
float64 number  # NaN with an empty word: no value
string word     # when not empty, this is the value
