# One claim in the tree, as it stands.
uint32 id
uint32 parent      # 0 for a claim of the objective
string name
string check
string status      # passed, failed, inconclusive or not_run
string reason
string backbone    # where the claim came from
bool discarded     # its backbone did not account for the objection
bool argued        # argument stood in for measurement
float64 cost_s     # price of what would settle it; NaN when price is not the obstacle
Limit[] limits
Comparison[] comparisons  # each number that it compared; empty in feedback
Setting[] commanded
uint32[] evidence  # V: ids of readings
string[] assumes   # K
string[] analogies # Q
float64 confidence # the proposer's own, never consulted; NaN when not given
