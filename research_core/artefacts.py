"""The results of the steps that playbooks declare."""

from typing import Any

import yaml

from research_core.job import Job
from research_core.playbook import Playbook


def step_key(playbook: Playbook, step: str) -> str:
    return f"{playbook.name}/{step}"


def result_of(job: Job, playbook: Playbook, step: str) -> Any:
    return job.state.course.artefacts.get(step_key(playbook, step))


def analysis(job: Job) -> str:
    """What the playbooks' own analysis found, by step; the reviews are left out."""
    found = {
        step.name: result
        for playbook, step in job.steps
        if step.role == "main" and not step.reviews and (result := result_of(job, playbook, step.name))
    }
    return as_yaml(found) if found else ""


def reopen(job: Job) -> None:
    """There is more to collect, so whatever was built on the claims must be done again."""
    course = job.state.course
    standing = {
        step_key(playbook, step.name) for playbook, step in job.steps if step.when == "before_collection"
    }
    course.artefacts = {key: result for key, result in course.artefacts.items() if key in standing}
    course.collected, course.outlined_early, course.words = False, False, None


def as_yaml(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=1000, default_flow_style=None)
