"""The search services, each with its own limits, replies and errors.

Each is a function from a request to a page, for `Web`. The key chooses the account's state, and the query
`nothing` finds nothing.
"""

from tests.standins.web import Page, Request, as_json

GOOD_KEY, BAD_KEY, SPENT_KEY = "key-good-1234", "key-wrong-1234", "key-spent-1234"


def _found(query: str, count: int, start: int = 0) -> list[tuple[str, str]]:
    numbers = [] if "nothing" in query else range(start, start + count)
    return [(f"https://example.org/{n}", f"Result {n}") for n in numbers]


def _bearer(request: Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def searxng(request: Request) -> Page:
    if request.params.get("format") != "json":
        return Page("Forbidden", 403)
    if request.params.get("time_range", "day") not in ("day", "week", "month", "year"):
        return as_json({"error": "Invalid value for parameter time_range"}, 400)
    found = _found(request.params["q"], 10, 10 * (int(request.params.get("pageno", 1)) - 1))
    results = [{"url": url, "title": title, "content": "Text", "publishedDate": None} for url, title in found]
    return as_json({"results": results, "unresponsive_engines": []})


def brave(request: Request) -> Page:
    def error(status, code):
        return as_json({"type": "ErrorResponse", "error": {"status": status, "code": code}}, status)

    key, query, count = (
        request.headers["X-Subscription-Token"],
        request.params["q"],
        int(request.params["count"]),
    )
    if key == SPENT_KEY:
        return error(429, "QUOTA_LIMITED")
    if key != GOOD_KEY:
        return error(422, "SUBSCRIPTION_TOKEN_INVALID")
    if len(query) > 400 or len(query.split()) > 50 or count > 20:
        return error(422, "VALIDATION")
    results = [
        {"url": url, "title": title, "description": "Tom &amp; Jerry", "page_age": "2020-03-04T00:00:00"}
        for url, title in _found(query, count)
    ]
    body = {"type": "search"} | ({"web": {"results": results}} if results else {})
    return as_json(body, headers={"X-RateLimit-Limit": "50, 0"})


def tavily(request: Request) -> Page:
    key, body = _bearer(request), request.json
    if key == SPENT_KEY:
        return as_json({"detail": {"error": "This request exceeds your plan's set usage limit."}}, 432)
    if key != GOOD_KEY and (key or request.headers["X-Tavily-Access-Mode"] != "keyless"):
        return as_json({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
    if len(body["query"]) > 400 or body["max_results"] > 20:
        return as_json({"detail": {"error": "Query is too long. Max query length is 400 characters."}}, 400)
    found = _found(body["query"], body["max_results"])
    return as_json({"results": [{"url": url, "title": title, "content": "Text"} for url, title in found]})


def exa(request: Request) -> Page:
    key, body = request.headers["x-api-key"], request.json
    if key == SPENT_KEY:
        return as_json({"error": "You have exceeded your credits limit.", "tag": "NO_MORE_CREDITS"}, 402)
    if key != GOOD_KEY:
        return as_json({"error": "Invalid API key", "tag": "INVALID_API_KEY"}, 401)
    found = _found(body["query"], body["numResults"])
    return as_json({"results": [{"url": url, "title": title, "author": None} for url, title in found]})


def serper(request: Request) -> Page:
    key, body = request.headers["X-API-KEY"], request.json
    if key == SPENT_KEY:
        return as_json({"message": "Not enough credits", "statusCode": 400}, 400)
    if key != GOOD_KEY:
        return as_json({"message": "Unauthorized.", "statusCode": 403}, 403)
    found = _found(body["q"], 10, 10 * (body.get("page", 1) - 1))
    return as_json(
        {"organic": [{"link": url, "title": title, "date": "Mar 4, 2020"} for url, title in found]}
    )


def openai(request: Request) -> Page:
    key, body = _bearer(request), request.json
    if key == SPENT_KEY:
        return as_json({"error": {"type": "insufficient_quota", "code": "insufficient_quota"}}, 429)
    if key != GOOD_KEY:
        return as_json(
            {"error": {"message": f"Incorrect API key provided: {key}", "code": "invalid_api_key"}}, 401
        )
    if body["tools"][0]["type"] != "web_search":
        return as_json({"error": {"code": "invalid_value"}}, 400)
    found = _found(body["input"], 20)
    action = {"type": "search", "query": body["input"]}
    if "web_search_call.action.sources" in body.get("include", []):
        action["sources"] = [{"type": "url", "url": url} for url, _ in reversed(found)]
    notes = [
        {"type": "url_citation", "url": f"{url}?utm_source=openai", "title": title}
        for url, title in found[:3]
    ]
    text = {"type": "output_text", "text": "See https://invented.example/ for more.", "annotations": notes}
    output = [
        {"type": "reasoning", "summary": []},
        {"type": "web_search_call", "status": "completed", "action": action},
        {"type": "message", "role": "assistant", "content": [text]},
    ]
    return as_json({"status": "completed", "output": output})


def wikipedia(request: Request) -> Page:
    if request.headers["User-Agent"].startswith("python"):
        return Page("Please set a user-agent.", 403)
    if len(request.params["srsearch"]) > 300:
        return as_json({"error": {"code": "cirrussearch-query-too-long"}})
    found = _found(request.params["srsearch"], int(request.params["srlimit"]))
    snippet = 'A <span class="searchmatch">word</span>'
    return as_json({"query": {"search": [{"title": title, "snippet": snippet} for _, title in found]}})


def arxiv(request: Request) -> Page:
    query = request.params["search_query"]
    entries = [
        f"<entry><id>http://arxiv.org/abs/2003.{n:05}v1</id><title>Result\n  {n}</title>"
        "<summary>An abstract.</summary><published>2020-03-04T10:00:00Z</published></entry>"
        for n in range(len(_found(query, int(request.params["max_results"]))))
    ]
    if query.count('"') % 2 or query.count("(") != query.count(")"):
        entries = ["<entry><id>http://arxiv.org/api/errors#bad_query</id><title>Error</title></entry>"]
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom">{"".join(entries)}</feed>'
    return Page(feed, content_type="application/atom+xml")


def openalex(request: Request) -> Page:
    if request.params.get("api_key", GOOD_KEY) != GOOD_KEY:
        return as_json({"error": "Invalid or missing API key"}, 401)
    works = [
        {
            "id": f"https://openalex.org/W{n}",
            "doi": f"https://doi.org/10.1000/X{n}",
            "title": title,
            "publication_date": "2020-03-04",
            "authorships": [{"author": {"display_name": "A. Author"}}],
            "abstract_inverted_index": None if n % 2 else {"rose": [1, 4], "A": [0], "a": [3], "is": [2]},
            "open_access": {"oa_url": f"{url}.pdf"},
        }
        for n, (url, title) in enumerate(_found(request.params["search"], int(request.params["per_page"])))
    ]
    return as_json({"meta": {"count": len(works)}, "results": works})


def crossref(request: Request) -> Page:
    items = [
        {
            "DOI": f"10.1000/x{n}",
            "title": [title],
            "abstract": "<jats:title>Aim</jats:title><jats:p>Count 10<jats:sup>6</jats:sup> cells.</jats:p>",
            "author": [{"family": "Author"}, {"name": "A Consortium"}],
            "issued": {"date-parts": [[None] if n % 2 else [2020, 3, 4]]},
        }
        for n, (_, title) in enumerate(_found(request.params["query"], int(request.params["rows"])))
    ]
    limits = {"x-rate-limit-limit": "3" if "mailto" in request.params else "1", "x-rate-limit-interval": "1s"}
    return as_json({"status": "ok", "message": {"items": items}}, headers=limits)


SERVICES = {
    "searxng": searxng,
    "brave": brave,
    "tavily": tavily,
    "keyless": tavily,
    "exa": exa,
    "serper": serper,
    "openai": openai,
    "wikipedia": wikipedia,
    "arxiv": arxiv,
    "openalex": openalex,
    "crossref": crossref,
}
