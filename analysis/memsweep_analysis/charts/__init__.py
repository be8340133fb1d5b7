"""Drawing: three kinds of chart, and keeping their files up to date. `figures` decides what they show."""
