"""The report: one HTML file for someone who has never seen Tellwhy."""
