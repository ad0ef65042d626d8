"""Instruments on a serial line."""
