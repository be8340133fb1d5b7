"""The analysis half of memsweep."""
