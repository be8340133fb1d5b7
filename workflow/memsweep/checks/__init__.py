"""What the ReFrame checks judge by, and running them. The checks themselves are in tests/reframe_checks/."""
