# One check, in the order made. Counterexamples stay here after a repair.
string claim
bool whole  # the assembled answer of a node, not a single claim
string status
string reason
uint32[] evidence
float64 at_s
Comparison[] comparisons  # only where its claim has come to stand otherwise since
