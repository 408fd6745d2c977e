"""Results in forms that leave Tellwhy."""
