"""Mock hardware that speaks the real wire formats. The solver knows nothing of it."""
