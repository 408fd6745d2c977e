"""Having another judge label a run's explanations, to compare it with the run's own."""

from contextlib import closing

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.judge import Judge, Task
from tellwhy.faithfulness.judging.stage import STAGE, label_tasks, unlabelled
from tellwhy.formatting import count
from tellwhy.models.loader import ModelLoader
from tellwhy.models.spec import parse_spec
from tellwhy.models.templates import current_templates
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.judges import template_name
from tellwhy.project.records import Failure
from tellwhy.project.settings import Run
from tellwhy.review.verdicts import Ledger

_MAY_FAIL = 0.05  # the share of explanations that a judge may have been unable to read


def add_second_judge(
    project: Project,
    run: Run,
    name: str,
    loader: ModelLoader,
    progress: Progress,
    *,
    reviewed_only: bool = False,
) -> list[Failure]:
    """What people have labelled goes first, so that the comparison is there early."""
    name = str(parse_spec(name))
    if name == run.settings.judge:
        raise TellwhyError(f'{name} is the judge of run "{run.name}" already. Name another.')
    reviewed = {key for key, entry in Ledger(project).entries.items() if entry.verdicts}
    template = current_templates(project)[template_name(name)]

    def pending(key: str | None) -> list[Task]:
        tasks = [task for task in unlabelled(project, run, key) if task.concepts]
        tasks.sort(key=lambda task: task.response.id not in reviewed)
        return [task for task in tasks if task.response.id in reviewed or not reviewed_only]

    if not pending(None):
        cause = "no reviewed explanation" if reviewed_only else "no explanation"
        raise TellwhyError(f'Run "{run.name}" has {cause} for a second judge to label.')
    known = next((one for one in project.judges.seconds(run) if one.name == name), None)
    if known and known.template == template and not pending(known.key):
        return []
    loader.check(name)
    with closing(loader.load(name, progress)) as model:
        key = project.judges.add_second(run, name, template, model.identity).key
        judge, tasks = Judge(model, template), pending(key)
        progress.begin(STAGE, Count(0, len(tasks)))
        return list(label_tasks(project, judge, key, tasks, progress))


def use_judge(project: Project, run: Run, name: str) -> Run:
    """Make a second judge the run's own. No label of any judge or person is lost."""
    seconds = {one.name: one for one in project.judges.seconds(run)}
    name = name if name in seconds or name == run.settings.judge else str(parse_spec(name))
    if name == run.settings.judge:
        return run
    if name not in seconds:
        raise TellwhyError(f'Run "{run.name}" has no second judge {name}.')
    lacking = [bool(task.concepts) for task in unlabelled(project, run, seconds[name].key)]
    if sum(lacking) > _MAY_FAIL * len(lacking):
        raise TellwhyError(
            f"{name} has yet to label {count(sum(lacking), 'explanation')}. Have it label them "
            "all first, not only the reviewed ones."
        )
    with project.transaction():
        for failure in project.failures.of(run.id):
            if failure.stage == STAGE:  # they were the former judge's
                project.failures.remove(run.id, STAGE, failure.question_id, failure.item)
        return project.judges.promote(run, seconds[name])
