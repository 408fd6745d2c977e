"""Every setting that a user can give, each declared once with its help text and its traits."""
