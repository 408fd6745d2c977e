"""People check the judge: the queue, their labels, agreement, and the corrected estimate."""
