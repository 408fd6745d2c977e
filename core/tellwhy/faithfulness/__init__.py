"""The faithfulness audit of Matton et al., "Walk the Talk?" (ICLR 2025)."""
