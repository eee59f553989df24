"""What the catalogues of papers have in common."""

from collections.abc import Sequence
from datetime import date

from research_core.sources.base import Document, Hit, Link

GUIDE = (
    "Published papers in every field, medicine and social science included; mostly abstracts. "
    "Query with three to six English words that a title or abstract would use."
)


def paper(
    *,
    url: str,
    title: str,
    abstract: str,
    authors: Sequence[str],
    published: date | None,
    full_text: str | None = None,
) -> Hit:
    """With its abstract as the document, since publishers mostly wall the rest; a pointer if it has none."""
    if not abstract:
        return Hit(full_text or url, title, "", published)
    doi = url.partition("doi.org/")[2].lower()
    document = Document(
        url=url,
        title=title,
        text=f"# {title}\n\n{abstract}",
        author=", ".join(authors[:3]) + (" et al." if len(authors) > 3 else "") or None,
        published=published,
        work_id=f"doi:{doi}" if doi else None,
        links=[Link(url=full_text, text=f"Full text: {title}")] if full_text else [],
        abstract_only=True,
    )
    return Hit(url, title, abstract, published, document)
