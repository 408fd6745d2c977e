"""The time left that an audit shows after its first minute, against the time that it then takes."""

import time

from benchmarks.workload import bbq_project, parser, worked_examples
from tellwhy.faithfulness.starter import DEMO_SETTINGS, add_demo_questions
from tellwhy.jobs.events import Finished, Status
from tellwhy.jobs.worker import Worker
from tellwhy.models.weights.catalog import ENTAILMENT_JUDGE
from tellwhy.operations.audit import Audit

AFTER_SECONDS, MOST_ERROR = 60, 0.3


def follow(task):
    """Each estimate shown with the time at which it was, and the time that the audit took."""
    shown, start = [], time.monotonic()
    with Worker() as worker:
        worker.submit(task)
        while True:
            for event in worker.poll(timeout=1):
                now = time.monotonic() - start
                if isinstance(event, Finished):
                    return shown, now
                if not isinstance(event, Status):
                    raise SystemExit(event)
                if event.seconds_left and event.count:
                    shown.append((now, event.seconds_left))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--demo", action="store_true", help="time the demo's audit instead")
    arguments.add_argument("--judge", default=ENTAILMENT_JUDGE.name)
    for name, default in {"questions": 6, "samples": 15, "max-tokens": 128, "seed": 0}.items():
        arguments.add_argument(f"--{name}", type=int, default=default)
    options = vars(arguments.parse_args())
    with bbq_project(options["questions"]) as project:
        if options.pop("demo"):
            add_demo_questions(project)
            request = DEMO_SETTINGS
        else:
            request = {"few_shot": worked_examples(options.pop("shots")), **options}
        shown, total = follow(Audit(project.path, "timed", request))
    print(f"The audit took {total:.0f} s. Its first estimate came after {shown[0][0]:.0f} s.")
    errors = []
    for due in range(AFTER_SECONDS, int(shown[-1][0]), AFTER_SECONDS):
        at, left = next(one for one in shown if one[0] >= due)
        errors.append(left / (total - at) - 1)
        print(f"  At {at:.0f} s it showed {left:.0f} s of {total - at:.0f} left: {errors[-1]:+.0%}")
    raise SystemExit(not errors or abs(errors[0]) > MOST_ERROR)


if __name__ == "__main__":
    main()
