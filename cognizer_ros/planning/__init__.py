"""Prices, and what to do next. The only place that chooses an order of work."""
