"""What is learned between runs: kept as versions, and drawn on by the next attempt."""
