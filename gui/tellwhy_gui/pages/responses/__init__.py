"""The response browser, which the Faithfulness page holds."""
