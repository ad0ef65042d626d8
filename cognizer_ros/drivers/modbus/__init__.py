"""Modbus RTU instruments."""
