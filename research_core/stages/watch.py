"""Researching a brief again for a watch, which speaks only when something changed or could not be checked."""

from research_core.job import Job, number_of
from research_core.ledger import Claim, load_reports, main_report
from research_core.report.model import Report, Sentence
from research_core.state import Angle, Page

MOST_ANGLES = 12


async def angles_again(job: Job) -> list[Angle]:
    """The same searches, and the pages that the report cites, whether or not search still finds them."""
    searched = {angle.title: angle for angle in job.state.angles if angle.lookups}
    angles = [angle.model_copy(update={"held_first": False}) for angle in searched.values()][:MOST_ANGLES]
    references = (await _last_report(job)).references
    cited = [Page(url=each.url) for each in references if not each.private and each.url.startswith("http")]
    return [*angles, Angle(title=job.state.question, pages=cited)]


def changed_claims(job: Job) -> list[Claim]:
    """Those that are new in this edition, and those that a page has stopped saying or says again."""
    ledger, edition = job.ledger, job.state.edition
    return [
        claim
        for claim in ledger.citable()
        if claim.round
        if number_of(claim.id) > edition.known_claims
        or ledger.is_outdated(claim) != (claim.id in edition.outdated)
    ]


async def unchanged(job: Job) -> Report | None:
    """With no changed claim, the last report stands, at no cost for writing."""
    edition = job.state.edition
    if edition.kind != "refreshed" or changed_claims(job):
        return None
    if not job.model and any(number_of(name) > edition.known_sources for name in job.ledger.sources):
        return None
    last = await _last_report(job)
    job.state.version = last.version
    causes = [f"{name}: {cause}" for name, cause in edition.failed.items()]
    if edition.capped:
        causes.append(job.say("at_cap"))
    changes = [Sentence(text=job.say("watch_incomplete", cause=cause)) for cause in causes[:3]]
    return last.model_copy(update={"changes": changes})


async def _last_report(job: Job) -> Report:
    report = main_report(await load_reports(job.ledger.workspace))
    assert report  # Only a job that has delivered can be watched.
    return report
