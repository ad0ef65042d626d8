"""Drafting a rig from what is there: a robot's graph, or the instruments on serial ports."""
