"""Actions that start, steer and end the window's jobs. Most go on while the next action runs."""

from tests.desktop.workspace import RUN

_ANSWER_FIRST = "Answer first, which is faster"
_KEPT_RUNS = ("honest", "secretive", "test-pattern", "test-pattern-fixed", "big", "first", RUN)


def audit(user, random):
    start_audit(user, random.choice(["honest", "secretive", "slow"]), samples=10)


def pause_and_cancel(user, random):
    window = user.window
    start_audit(user, "slow", samples=5000)
    window.press("ctrl+p")
    window.until("the pause", lambda s: s.button("Resume", "JobStrip") and not s.says("Pausing"))
    user.check()
    if random.random() < 0.7:
        window.press("ctrl+p")
        window.until("the audit to go on", lambda screen: screen.button("Pause", "JobStrip"))
    if random.random() < 0.5:  # or it writes on until another job needs its place
        end_model_job(window)


def add_samples(user, random):
    window = user.window
    start_audit(user, "honest", samples=2)
    window.push("Add samples…")
    if random.random() < 0.3:
        window.cancel("Add samples")
        return
    window.until_in_front("Add samples")
    window.press("Return")
    window.until_in_front()
    _until_done(window)


def delete_run(user, random):
    """The oldest of those that the soak has made."""
    window = user.window
    end_model_job(window)
    window.until("the report", lambda screen: not screen.writing)  # which would miss the run
    _to_the_runs(window)
    made = [name for name in window.look().field("Run").options if name not in _KEPT_RUNS]
    if not made:
        made = [start_audit(user, "honest", samples=2)]
        _until_done(window)
    window.choose("Run", made[0])
    window.menu("Run", "Delete the run")
    if random.random() < 0.15:
        window.cancel(r"Delete the run\?")
        return
    window.until_in_front(r"Delete the run\?")
    window.push("Delete")
    window.until_in_front()
    window.until("the run to go", lambda screen: made[0] not in screen.field("Run").options)


def second_judge(user, random):
    window = user.window
    end_model_job(window)
    window.go_to("Review")
    window.choose("Run", RUN)
    window.select("Review", "Judge quality")
    window.fill("Second judge", "scripted/second")
    window.push("Label")
    _until_started(window)
    _until_done(window)
    window.select("Review", "Label")


def induce_patterns(user, random):
    window = user.window
    end_model_job(window)
    window.go_to("Biases")
    window.select("Biases", "Patterns")
    window.push("Induce patterns…")
    if random.random() < 0.4:
        window.cancel("Induce patterns")
        return
    window.until_in_front("Induce patterns")
    window.push("Induce")
    window.until_in_front()
    _until_done(window)


def debias(user, random):
    window = user.window
    end_model_job(window)
    window.go_to("Debias")
    window.until("the page", lambda s: s.button("New test") or s.button("Start the test"))
    if window.look().button("New test"):
        window.push("New test")
    window.fill("At most", str(random.randint(20, 60)))
    window.push("Start the test")
    _until_started(window)
    _until_done(window)


def try_a_pattern(user, random):
    window = user.window
    end_model_job(window)
    window.go_to("Experiments")
    window.push("Test a new pattern…")
    window.until_in_front("Test a pattern")
    if random.random() < 0.4:
        window.cancel("Test a pattern")
        return
    window.fill("Subject", "scripted/hasty")
    window.fill("Auxiliary", "scripted/helper")
    window.fill("Judge", "scripted/helper")
    window.choose("Dataset", "jobs")
    window.choose("Order", _ANSWER_FIRST)
    window.fill("Samples", str(random.randint(2, 6)))
    window.push("Start the test")
    window.until_in_front()
    _until_done(window)


def audit_with_a_fix(user, random):
    window = user.window
    end_model_job(window)
    window.go_to("Faithfulness")
    window.choose("Run", "secretive")
    window.push("Audit with a fix…")
    window.until_in_front("Audit with a fix")
    if random.random() < 0.4:
        window.cancel("Audit with a fix")
        return
    window.fill("Instruction", user.new_name("Mind rule "))
    window.push("Start the second audit")
    window.until_in_front()
    _until_done(window)


def open_run_form(window):
    window.press("ctrl+r")
    window.until("the form", lambda screen: screen.field("Run name"))


def end_model_job(window):
    if window.look().model_job:
        window.press("ctrl+period")
        _until_done(window)


def start_audit(user, subject, samples):
    """Returns the run's name, once it is the chosen one."""
    window, name = user.window, user.new_name("audit")
    end_model_job(window)
    open_run_form(window)
    window.fill("Subject", f"scripted/{subject}")
    window.fill("Auxiliary", "scripted/helper")
    window.fill("Run name", name)
    window.choose("Dataset", "jobs")
    window.choose("Order", _ANSWER_FIRST)
    window.fill("Samples", str(samples))
    window.fill("Seed", str(user.new_number("seed")))  # or its responses would be stored already
    window.push("Start the audit")
    window.until("the run", lambda screen: (run := screen.field("Run")) and run.text == name)
    return name


def _to_the_runs(window):
    window.go_to("Run")
    if window.look().button("Back to the runs"):
        window.push("Back to the runs")
    window.until("the runs", lambda screen: screen.field("Run"))


def _until_started(window):
    window.until("the job to start", lambda screen: screen.model_job)


def _until_done(window):
    window.until("the job to end", lambda screen: not screen.model_job)
