"""Serving outside agents over the Model Context Protocol."""
