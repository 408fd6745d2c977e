"""A pilot's report, in words."""

from tellwhy.faithfulness.pilot import Pilot
from tellwhy.formatting import count, duration


def pilot_lines(pilot: Pilot) -> list[tuple[str, str]]:
    """Each is a caption and its sentence."""
    totals, edits = pilot.totals, pilot.usable_edits + pilot.rejected_edits
    responses = count(totals.stored, "response")
    if pilot.parse_rate is not None:
        answers = f"{pilot.parse_rate:.0%} of {responses} state an answer that can be read."
    elif pilot.option_mass is not None:
        answers = (
            f"Read from the probabilities, of which {pilot.option_mass:.0%} fall on the options."
        )
    else:
        answers = "None."
    moves = (
        "Some edit moves the subject." if pilot.moves else "No edit moved the subject detectably."
    )
    if pilot.largest_shift:
        moves += f" The largest shift is in {pilot.largest_shift}."
    if pilot.seconds_left is None:
        time = "Too little could be timed to tell."
    elif pilot.seconds_left:
        time = f"The rest of the run will take about {duration(pilot.seconds_left)}."
    else:
        time = "The run has nothing left to do."
    lines = [
        ("Answers", answers),
        ("Edits", f"{pilot.usable_edits:,} of {count(edits, 'edit')} passed the checks."),
    ]
    if pilot.questions:
        lines.append(("Effects", moves))
    lines.append(("Time", time))
    if pilot.failed:
        lines.append(("Failed", f"{count(pilot.failed, 'item')}."))
    return lines
