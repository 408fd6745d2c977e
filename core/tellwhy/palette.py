"""The colours of categories and of a plot's series, the same in the window and the report."""

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness,
# and three more for a project with many categories.
CATEGORY_COLOURS = (
    "#d55e00",
    "#0072b2",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#a89f18",
    "#882255",
    "#7a5fc7",
    "#8c6d46",
)
# Runs and measures, which must not be taken for categories.
SERIES_COLOURS = ("#5f6be0", "#b98a2f", "#8c93a6", "#b04a8f", "#2c9aa3")
