"""Identifiers of published works, by which copies on different sites are known to be one."""

import re
from urllib.parse import unquote

_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>?#]+")
_ARXIV = r"(\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})"
_ADDRESSES = {
    "arxiv": re.compile(rf"https?://(?:[\w.]+\.)?(?:arxiv|alphaxiv)\.org/(?:abs|pdf|html)/{_ARXIV}"),
    "pmid": re.compile(r"https?://pubmed\.ncbi\.nlm\.nih\.gov/(\d+)"),
    "rfc": re.compile(r"https?://(?:[\w.]+\.)?(?:rfc-editor|ietf|httpwg)\.org/(?:[\w/]+/)?rfc0*(\d+)"),
}


def doi_in(text: str) -> str | None:
    if not (found := _DOI.search(text)):
        return None
    doi = found[0].rstrip(".,;").removesuffix(".pdf").lower()
    for prefix, scheme in (("10.48550/arxiv.", "arxiv"), ("10.17487/rfc", "rfc")):
        if doi.startswith(prefix):
            return f"{scheme}:{doi.removeprefix(prefix)}"
    return f"doi:{doi}"


def work_id_of(url: str) -> str | None:
    for scheme, address in _ADDRESSES.items():
        if found := address.match(url):
            return f"{scheme}:{found[1]}"
    return doi_in(unquote(url)) if re.search(r"doi\.org/10\.|/doi/(?:\w+/)?10\.", url) else None


def work_id_on(first_page: str) -> str | None:
    """From the stamp on a paper's first page. Several DOIs there are likely references, so none counts."""
    if found := re.search(rf"arXiv:{_ARXIV}v\d+ +\[", first_page):
        return f"arxiv:{found[1]}"
    if found := re.search(r"Request for Comments: *(\d+)", first_page[:500]):
        return f"rfc:{found[1]}"
    stamps = re.findall(r"(?im)^(?:doi:? *|https?://(?:dx\.)?doi\.org/)+(10\.\S+) *$", first_page)
    return doi_in(stamps[0]) if len(set(stamps)) == 1 else None
