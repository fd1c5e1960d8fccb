"""The scheduler, each host's pace, and when to come back."""
