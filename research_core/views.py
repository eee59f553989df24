"""How the job's material is shown to a model, and cut to fit."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar
from urllib.parse import urlsplit

from research_core.citations import heading_above
from research_core.job import Job, number_of
from research_core.ledger import Claim, Evidence, Ledger, StoredSource
from research_core.tokens import count_tokens

T = TypeVar("T")
_IMPORTANCE = {"central": 0, "supporting": 1, "tangential": 2}


def purpose(job: Job) -> str:
    """All that a verifier may know of the request."""
    state = job.state
    return _lines(
        ("Question", state.question),
        ("Purpose", job.brief.purpose),
        ("Today", state.edition.today),
        ("Information cutoff (ignore anything later)", state.cutoff),
    )


def brief(job: Job) -> str:
    criteria = "".join(f"\n{n}. {criterion}" for n, criterion in enumerate(job.state.criteria, 1))
    corrections = "".join(f"\n- {text}" for text in job.state.corrections)
    rest = _lines(
        ("Scope", job.brief.scope),
        ("Criteria that the answer must meet", criteria),
        ("Said later, which overrides the above", corrections),
    )
    return f"{purpose(job)}\n{rest}".strip()


def source_line(source: StoredSource) -> str:
    document = source.document
    facts = [
        "the user's own material" if document.private else urlsplit(document.url).hostname,
        document.published and f"published {document.published}",
        document.archived and f"archived {document.archived}",
        document.abstract_only and "abstract only",
    ]
    return f"{document.title[:120]} ({', '.join(str(fact) for fact in facts if fact)})"


def claim_line(claim: Claim, ledger: Ledger) -> str:
    source = claim.evidence[0].source
    marks = [source, ledger.grade(source)]
    if rivals := ledger.rivals(claim):
        marks.append(f"conflicts with {', '.join(rival.id for rival in rivals)}")
    elif (label := ledger.label(claim)) != "single-source":
        marks.append(label)
    if ledger.is_outdated(claim):
        marks.append("OUTDATED: the page no longer says this")
    return f"{claim.id} ({', '.join(marks)}) {claim.text}"


def quoted(evidence: Iterable[Evidence], ledger: Ledger) -> str:
    """Stored words under the title and heading that give them their subject."""
    by_place: dict[str, list[str]] = {}
    for piece in evidence:
        document = ledger.sources[piece.source].document
        heading = heading_above(document.text, piece.start)
        path = [name for name in heading.split(" > ") if name not in document.title]
        host = urlsplit(document.url).hostname
        place = " > ".join([f"{host}: {document.title}" if host else document.title, *path])
        dated = f"{place}, {document.published}" if document.published else place
        quotes = by_place.setdefault(dated, [])
        if piece.quote not in quotes:
            quotes.append(piece.quote)
    return "\n".join(f'  ({place}) "{" … ".join(quotes)}"' for place, quotes in by_place.items())


def own_quotes(claim: Claim, ledger: Ledger) -> str:
    outdated = " (from an earlier copy: the page no longer says this)" * ledger.is_outdated(claim)
    return quoted(claim.own_evidence, ledger) + outdated


def claim_with_quotes(claim: Claim, ledger: Ledger) -> str:
    line = claim_line(claim, ledger)
    if claim.text == claim.evidence[-1].quote or claim.text == claim.evidence[0].quote:
        line = line.removesuffix(claim.text).rstrip()
    note = ledger.note_on(claim.evidence[0].source)
    return f"{line}\n{quoted(claim.own_evidence, ledger)}" + (f"\n  On this source: {note}" if note else "")


def quoted_claims(claims: Iterable[Claim], ledger: Ledger, tokens: int) -> list[str]:
    """The claims that fit, in order, each with its quotes."""
    return fitting((claim_with_quotes(claim, ledger) for claim in claims), str, tokens)


def by_importance(claims: Iterable[Claim]) -> list[Claim]:
    """Within a level, angles take turns, so that cutting the list starves none of them."""
    turns: dict[tuple[str, str], int] = {}
    places = {}
    claims = sorted(claims, key=lambda claim: number_of(claim.id))
    for claim in claims:
        group = (claim.importance, claim.angle)
        turns[group] = turns.get(group, 0) + 1
        places[claim.id] = (_IMPORTANCE[claim.importance], turns[group])
    return sorted(claims, key=lambda claim: places[claim.id])


def claim_list(claims: Iterable[Claim], ledger: Ledger, tokens: int) -> str:
    """The most important claims that fit, under their angles, after a key to their sources."""
    kept = fitting(by_importance(claims), lambda claim: claim_line(claim, ledger), int(tokens * 0.85))
    kept.sort(key=lambda claim: number_of(claim.id))
    sources = sorted({claim.evidence[0].source for claim in kept}, key=number_of)
    key = [f"{name} {source_line(ledger.sources[name])} {ledger.note_on(name)}".strip() for name in sources]
    lines = fitting(key, str, int(tokens * 0.15))
    for angle in dict.fromkeys(claim.angle for claim in kept):
        lines += [f"\n# {angle}", *(claim_line(claim, ledger) for claim in kept if claim.angle == angle)]
    return "\n".join(lines).strip()


def fitting(items: Iterable[T], text: Callable[[T], str], tokens: int) -> list[T]:
    """The items, in order, that still fit."""
    kept = []
    for item in items:
        if (size := count_tokens(text(item)) + 1) <= tokens:
            tokens -= size
            kept.append(item)
    return kept


def clipped(text: str, tokens: int) -> str:
    return "\n".join(fitting(text.split("\n"), str, tokens))


def batches(items: Iterable[T], text: Callable[[T], str], most: int, tokens: int) -> Iterator[list[T]]:
    batch: list[T] = []
    used = 0
    for item in items:
        size = count_tokens(text(item))
        if batch and (len(batch) == most or used + size > tokens):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch


def _lines(*pairs: tuple[str, object]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in pairs if value)
