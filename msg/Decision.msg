# What the planner chose for the claims that were waiting on one quantity or action.
string[] claims
string subject
string route
string channel
Option[] options
float64 remaining_s
string reason  # why that option won
