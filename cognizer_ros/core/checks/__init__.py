"""The check language: parsed, bound to a rig, and evaluated over intervals."""
