"""How the job's material is shown to a model."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from research_core.citations import heading_above
from research_core.fitting import fitting
from research_core.job import Job, number_of
from research_core.ledger import Claim, Evidence, Ledger, StoredSource

T = TypeVar("T")
_IMPORTANCE = {"central": 0, "supporting": 1, "tangential": 2}
_OUTDATED = "OUTDATED: the page no longer says this"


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


def address(url: str) -> str:
    """Enough to tell whose page it is, and what it is about."""
    parts = urlsplit(url)
    path = " ".join(unquote(parts.path).rstrip("/").split())
    return f"{(parts.hostname or '').removeprefix('www.')}{path}"[:60]


def source_line(source: StoredSource, *more: str) -> str:
    document = source.document
    facts = [
        "the user's own material" if document.private else address(document.url),
        document.published and f"published {document.published}",
        document.archived and f"archived {document.archived}",
        document.abstract_only and "abstract only",
        *more,
    ]
    return f"{document.title[:120]} ({', '.join(str(fact) for fact in facts if fact)})"


def quoted(evidence: Sequence[Evidence], ledger: Ledger) -> str:
    """Stored words from one source, after the title and heading that give them their subject."""
    document = ledger.sources[evidence[0].source].document
    host, heading = urlsplit(document.url).hostname, _heading(evidence[0], ledger)
    place = " > ".join(filter(None, [f"{host}: {document.title}" if host else document.title, heading]))
    dated = f"{place}, {document.published}" if document.published else place
    return f"({dated}) {_quotes(evidence, ledger)}"


def quoted_claims(claims: Iterable[Claim], ledger: Ledger, tokens: int) -> str:
    """For a writer: the first claims that fit, each with its quotes."""
    kept = fitting(claims, lambda claim: _by_place([claim], ledger, stated=True), tokens)
    return _by_place(kept, ledger, stated=True)


def bare_quotes(claims: Iterable[Claim], ledger: Ledger) -> str:
    """For a verifier, who must not take a claim's word for what its quotes say."""
    return _by_place(claims, ledger, stated=False)


def _by_place(claims: Iterable[Claim], ledger: Ledger, *, stated: bool) -> str:
    """A title, heading or quote is printed once, since every token is paid for."""
    lines = []
    for name, own in _grouped(claims, lambda claim: claim.evidence[0].source).items():
        lines.append(f"# {_appraised(name, ledger) if stated else source_line(ledger.sources[name])}")
        above, first_with = "", dict[str, str]()
        for claim in sorted(own, key=lambda claim: claim.evidence[0].start):
            if (heading := _heading(claim.evidence[0], ledger)) != above:
                lines.append(f"## {heading}")
            above = heading
            quotes = _quotes(claim.own_evidence, ledger)
            first = first_with.setdefault(quotes, claim.id)
            said = [claim.text] if stated and not claim.verbatim else []
            shown = [*said, quotes if first == claim.id else f"(the same quote as {first})"]
            marks = _marks(claim, ledger) if stated else [_OUTDATED] * ledger.is_outdated(claim)
            lines.append(_labelled(claim, marks, "\n  ".join(shown)))
    return "\n".join(lines)


def _quotes(evidence: Sequence[Evidence], ledger: Ledger) -> str:
    """Later lines are indented, so that none can pass for a line of the prompt's own."""
    groups = _grouped(evidence, lambda piece: _heading(piece, ledger))
    texts = [f'"{" … ".join(dict.fromkeys(piece.quote for piece in pieces))}"' for pieces in groups.values()]
    later = [f"(under {heading}) {text}" for heading, text in zip(groups, texts, strict=True)][1:]
    return re.sub(r"\n+", "\n  ", " ".join([texts[0], *later]))


def _heading(piece: Evidence, ledger: Ledger) -> str:
    document = ledger.sources[piece.source].document
    path = heading_above(document.text, piece.start).split(" > ")
    return " > ".join(name for name in path if name not in document.title)


def _appraised(name: str, ledger: Ledger) -> str:
    return f"{name} {source_line(ledger.sources[name], ledger.grade(name))} {ledger.note_on(name)}".strip()


def _marks(claim: Claim, ledger: Ledger, *, labelled: bool = True) -> list[str]:
    marks = []
    if claim.rivals:
        marks.append(f"conflicts with {', '.join(claim.rivals)}")
    elif labelled and (label := ledger.label(claim)) != "single-source":
        marks.append(label)
    return marks + [_OUTDATED] * ledger.is_outdated(claim)


def _labelled(claim: Claim, marks: list[str], text: str) -> str:
    return f"{claim.id} ({', '.join(marks)}) {text}" if marks else f"{claim.id} {text}"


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


def claim_list(
    claims: Iterable[Claim], ledger: Ledger, tokens: int, unlabelled_round: int | None = None
) -> str:
    """The most important claims that fit, under their angles and sources.

    The line of a claim from `unlabelled_round` is the same before and after it passes its check.
    """
    ranked = by_importance(claims)
    openers = {(claim.angle, claim.evidence[0].source): claim.id for claim in reversed(ranked)}

    def line(claim: Claim) -> str:
        text = f'"{" ".join(claim.text.split())}"' if claim.verbatim else claim.text
        return _labelled(claim, _marks(claim, ledger, labelled=claim.round != unlabelled_round), text)

    def cost(claim: Claim) -> str:
        source = claim.evidence[0].source
        opens = openers[claim.angle, source] == claim.id
        return f"{claim.angle} {_appraised(source, ledger)}" * opens + line(claim)

    kept = sorted(fitting(ranked, cost, tokens), key=lambda claim: number_of(claim.id))
    lines = []
    for angle, own in _grouped(kept, lambda claim: claim.angle).items():
        lines.append(f"\n# {angle}")
        for name, same in _grouped(own, lambda claim: claim.evidence[0].source).items():
            lines += [f"## {_appraised(name, ledger)}", *map(line, same)]
    return "\n".join(lines).strip()


def _grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _lines(*pairs: tuple[str, object]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in pairs if value)
