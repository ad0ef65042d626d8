"""Rig and task files: from YAML to the core's values, with errors that name the line."""
