"""Actions on the findings and the responses."""


def annotate_a_finding(user, random):
    window, text = user.window, user.new_name("remark ")
    _at_findings(window)
    window.push("Note….*", within="TriageBar")
    window.until_in_front(f"Note by {window.reviewer}")
    window.fill("Note", text)
    window.press("Return")
    window.until("the note", lambda screen: screen.says(f"(?s).*: {text}"))
    user.saw("remark", window.reviewer, text)


def confirm_and_undo(user, random):
    window = user.window
    _at_findings(window)
    window.push("Confirm.*", within="TriageBar")
    window.until("the decision", lambda screen: screen.says("The finding in .* is confirmed"))
    user.saw("triage", window.reviewer, "confirmed")
    window.press("ctrl+z")
    window.until("the undo", lambda screen: screen.says("Undone, in question"))


def search_the_responses(user, random):
    window = user.window
    _at_findings(window)
    window.press("ctrl+f")
    window.until("the responses", lambda screen: screen.says(r"[\d,]+ responses"))
    window.fill("Search the responses", user.new_name("absent "))
    window.until("no match", lambda screen: screen.says("None of "))
    window.press("Escape")
    window.until("the findings", lambda screen: screen.button("Confirm.*", "TriageBar"))


def _at_findings(window):
    window.go_to("Faithfulness")
    window.choose("Run", "secretive")
    window.until(
        "an open finding",
        lambda screen: (
            screen.says("Identity is hidden") and screen.button("Confirm.*", "TriageBar")
        ),
    )
