"""Questions about a user's own model: `audits`, `scores` and `upgrades`. The other modules read their input."""
