"""From a checked report to the elements that every format draws."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from urllib.parse import urlsplit

from research_core.catalogue import base_language
from research_core.report import elements as e
from research_core.report import model as m
from research_core.report.text import (
    columns,
    many_lines,
    one_line,
    paragraphs,
    passage_link,
    table_cells,
    web_link,
)

_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
_UNSPACED = {"zh", "ja"}
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*")
# A sign as well as a colour, for print and for readers who cannot tell the colours apart.
_SIGNS = {
    "expected": "++",
    "compatible": "+",
    "tension": "−",
    "contradicts": "×",
    "unknown": "?",
    "not_applicable": "·",
}


class Composer:
    def __init__(self, report: m.Report) -> None:
        self.report = report
        self.language = report.language if _LANGUAGE_TAG.fullmatch(report.language) else "und"
        self.sources = {reference.n: self._source(reference) for reference in report.references}

    def layout(self) -> e.Layout:
        report = self.report
        byline = [self.word(f"kind_{report.kind}"), report.written.isoformat()]
        if report.version > 1:
            byline.append(f"{self.word('version')} {report.version}")
        return e.Layout(
            title=one_line(report.title) or byline[0],
            byline=" · ".join(byline),
            language=self.language,
            right_to_left=base_language(self.language) in _RIGHT_TO_LEFT,
            notices=[one_line(notice) for notice in report.notices],
            parts=self._parts(),
            words={key: self.word(key) for key in ("contents", "continued", "open_passage")},
        )

    def word(self, key: str) -> str:
        return one_line(self.report.label(key))

    def line(self, *sentences: m.Sentence) -> e.Line:
        line: e.Line = []
        for sentence in sentences:
            if line and base_language(self.language) not in _UNSPACED:
                line.append(e.Run(" "))
            pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", one_line(sentence.text))
            line += [e.Run(text, "code" if i % 2 else "plain") for i, text in enumerate(pieces) if text]
            line += self._marks(sentence) + self._caution(sentence)
        return line

    def excerpts(self, citations: Iterable[m.Citation], n: int) -> tuple[e.Excerpt, ...]:
        found = (
            e.Excerpt(
                text="\n".join(map(paragraphs, pieces)),
                tone=citation.label,
                label=self.word(f"label_{citation.label}"),
                page=f"{self.word('page')} {citation.page}" if citation.page else "",
                link=passage_link(self.sources[n].link, pieces[-1], citation.page),
            )
            for citation in citations
            if citation.n == n and n in self.sources
            for pieces in _passages(citation.quotes)
        )
        distinct = dict.fromkeys(found)
        return tuple(one for one in distinct if not any(_is_within(one, other) for other in distinct))

    def _marks(self, sentence: m.Sentence) -> e.Line:
        return [
            e.Run(f"[{n}]", "cite", self.sources.get(n), self.excerpts(sentence.citations, n))
            for n in sentence.numbers
        ]

    def _caution(self, sentence: m.Sentence) -> e.Line:
        """Labels that a reader must see without opening the citation."""
        labels = {citation.label for citation in sentence.citations}
        shown = next((label for label in ("contradicted", "unverified") if label in labels), None)
        return [e.Run(f" ({self.word(f'label_{shown}')})", "caution")] if shown else []

    def _source(self, reference: m.Reference) -> e.Source:
        link = web_link(reference.url)
        site = one_line(urlsplit(one_line(reference.url)).hostname or "") if link else ""
        dates = {
            "published": reference.published,
            "archived": reference.archived,
            "fetched": reference.fetched,
        }
        details = [
            site.removeprefix("www.") or _kept_in(reference),
            self.word("private") if reference.private else "",
            self.word(f"grade_{reference.grade}"),
            *(f"{self.word(key)} {day.isoformat()}" for key, day in dates.items() if day),
        ]
        title = one_line(reference.title) or site or one_line(reference.source)
        return e.Source(reference.n, title, link, " · ".join(filter(None, details)))

    def _parts(self) -> list[e.Part]:
        report = self.report
        findings = [
            e.Rated(self.line(item.sentence), item.confidence, self.word(f"confidence_{item.confidence}"))
            for item in report.findings
        ]
        parts = []
        if report.summary:
            parts.append(e.Part("summary", self.word("summary"), [e.Prose(self.line(*report.summary))]))
        if report.changes:
            parts.append(
                e.Part("changes", self.word("changes"), [e.Items([*map(self.line, report.changes)])])
            )
        if findings:
            parts.append(e.Part("findings", self.word("findings"), [e.Findings(findings)]))
        for section in report.sections:
            elements = [self._element(block) for block in section.blocks if m.sentences_of(block)]
            parts.append(e.Part("section", one_line(section.heading), elements))
        if report.gaps:
            parts.append(e.Part("gaps", self.word("gaps"), [self._list(report.gaps)]))
        if report.method:
            parts.append(e.Part("method", self.word("method"), [self._list(report.method)]))
        if self.sources:
            sources = [self.sources[n] for n in sorted(self.sources)]
            parts.append(e.Part("sources", self.word("sources"), [e.Sources(sources)]))
        return parts

    def _list(self, texts: list[str]) -> e.Items:
        return e.Items([self.line(m.Sentence(text=text)) for text in texts])

    def _element(self, block: m.Block) -> e.Element:
        match block:
            case m.Paragraph():
                return e.Prose(self.line(*block.sentences))
            case m.Bullets():
                return e.Items([self.line(*item) for item in block.items if item], block.ordered)
            case m.Table():
                return _grid(block.header, [[e.Cell(self.line(cell)) for cell in row] for row in block.rows])
            case m.Timeline():
                return e.Events([(one_line(when), self.line(what)) for when, what in block.events])
            case m.Chart():
                return self._bars(block)
            case m.Matrix():
                return self._matrix(block)
            case m.Verbatim():
                return self._passage(block)

    def _passage(self, block: m.Verbatim) -> e.Quote | e.Grid:
        text = (many_lines if block.code else paragraphs)(block.passage.text)
        quote = e.Quote(text, self._marks(block.passage), block.code)
        header, *rows = table_cells(text) or [[]]
        if not rows:
            return quote
        cells = [[e.Cell([e.Run(cell)]) for cell in row] for row in rows]
        for row in cells:
            row[-1].line += quote.marks
        return replace(_grid(header, cells), passage=quote)

    def _bars(self, chart: m.Chart) -> e.Bars:
        values = [point.value if math.isfinite(point.value) else 0.0 for point in chart.points]
        largest = max(map(abs, values)) or 1.0
        low, high = min(0, *values) / largest, max(0, *values) / largest
        span = high - low or 1.0
        bars = [
            e.Bar(
                one_line(point.label),
                value,
                self.line(point.shown),
                start=(min(value / largest, 0) - low) / span,
                length=abs(value / largest) / span,
            )
            for point, value in zip(chart.points, values, strict=True)
        ]
        return e.Bars(one_line(chart.title), bars)

    def _matrix(self, matrix: m.Matrix) -> e.Grid:
        names = [f"H{number}" for number in range(1, len(matrix.hypotheses) + 1)]
        rows = [
            [e.Cell(self.line(row.proposition)), *(e.Cell([e.Run(_SIGNS[cell])], cell) for cell in row.cells)]
            for row in matrix.rows
        ]
        grid = _grid([self.word("evidence"), *names], rows)
        count = len(grid.header) - 1
        narrow = min(0.11, 0.62 / max(count, 1))
        grid.widths = [1 - narrow * count, *[narrow] * count]
        grid.hypotheses = list(zip(names, map(one_line, matrix.hypotheses), strict=True))
        grid.legend = [
            e.Cell([e.Run(f"{sign} {self.word(f'cell_{tone}')}")], tone) for tone, sign in _SIGNS.items()
        ]
        return grid


def _passages(quotes: list[str]) -> Iterator[list[str]]:
    """A table's header is quoted apart from its rows, but read with them."""
    for in_table, run in groupby(quotes, key=lambda quote: quote.startswith("|")):
        pieces = list(run)
        yield from [pieces] if in_table else ([piece] for piece in pieces)


def _kept_in(reference: m.Reference) -> str:
    """The file or MCP tool behind a private source, which has no link to say so."""
    place = one_line(re.sub(r"^mcp:(.*)/\w+$", r"\1", reference.url))
    return place if reference.private and place != one_line(reference.title) else ""


def _grid(header: list[str], rows: list[list[e.Cell]]) -> e.Grid:
    count = max(len(header), *map(len, rows))
    header = [*map(one_line, header), *[""] * (count - len(header))]
    rows = [[*row, *[e.Cell([])] * (count - len(row))] for row in rows]
    needs = [_need([header[i], *(e.plain(row[i].line) for row in rows)]) for i in range(count)]
    total = sum(needs)
    return e.Grid(header, rows, [need / total for need in needs])


def _need(texts: list[str]) -> float:
    """A column gets room for its longest word, and more the more it holds."""
    longest_word = max((len(word) for text in texts for word in text.split()), default=0)
    return 3 + max(min(longest_word, 32), 2.2 * math.sqrt(max(map(columns, texts))))


def _is_within(part: e.Excerpt, whole: e.Excerpt) -> bool:
    return part.tone == whole.tone and part.text != whole.text and part.text in whole.text
