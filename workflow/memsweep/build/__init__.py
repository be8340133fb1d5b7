"""Builds every model, and the user's programs, for a partition."""
