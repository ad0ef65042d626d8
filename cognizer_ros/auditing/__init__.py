"""Works a stored run out again, from the ledger alone."""
