"""What joins the two methods: pattern tests, second audits and comparisons."""
