"""Scoring on a schedule: who is at risk, whether their features are sound, and where their risks go."""
