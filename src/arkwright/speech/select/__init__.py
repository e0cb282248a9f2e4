"""`select`: measuring a split, choosing among its utterances, and planning those that stay."""
