"""The live checks, less what is ReFrame's own: what they run on a node, how that is judged, and `memsweep check`."""
