"""The parts of the fault campaign."""
