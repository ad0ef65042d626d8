# A value that a source gave between two readings of a watch.
Value value
uint8[] raw
