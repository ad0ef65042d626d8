"""From a frame to a value, wherever the frame came from."""
