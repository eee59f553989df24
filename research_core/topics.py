"""Splitting a question into topics and queries by its punctuation alone, for when no model plans."""

import re

from research_core.job import Job

MOST_TOPICS, MOST_NAMES = 5, 3
_PAIR = re.compile(r"\b([A-Z]\w+) (?:and|or|vs\.?|versus|и|und) (?=[A-Z])")
_BREAK = re.compile(r"[,;?]\s(?:and\s)?|[，；、？]|\s(?:and|и|und)\s")


def own_topics(job: Job) -> dict[str, list[str]]:
    """Queries by topic, from the requester's words alone."""
    brief = job.brief
    topics = {angle: [f"{angle} {brief.question}"] for angle in brief.angles} or topics_of(brief.question)
    return topics | {said: [said] for said in job.state.said[-2:] if said}


def topics_of(question: str) -> dict[str, list[str]]:
    """A list of things asked about gives a topic each, with a query for each name in its first item."""
    joined = _PAIR.sub(lambda pair: pair[0].replace(" ", "\0"), question)
    clauses = [clause.replace("\0", " ").strip(" .?。") for clause in _BREAK.split(joined)]
    clauses = [clause for clause in clauses if clause]
    if not 3 <= len(clauses) <= MOST_TOPICS:
        return {question: [question]}
    names = re.findall(r"(?<=[^A-Za-z])[A-Z][A-Za-z0-9]+", clauses[0])[:MOST_NAMES]
    topics = {}
    for clause in clauses:
        rest = " ".join(word for word in clause.split() if word not in names)
        queries = [f"{name} {rest}" for name in names] or [f"{clauses[0]} {clause}"]
        topics[clause[0].upper() + clause[1:]] = queries
    return topics
