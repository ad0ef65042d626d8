"""`cognizer scan`: from a live graph to a rig and a health task. It only listens."""
