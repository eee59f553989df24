"""CommonMark: the report as a file, its summary for chat, and one source's quotes."""

import re
from itertools import groupby

from research_core.report import elements as e
from research_core.report.layout import Composer
from research_core.report.model import Report, Sentence
from research_core.report.text import columns, one_line, shorten

_MARKUP = re.compile(
    r"""[\\`*\[\]~|] | <(?![ ]) | &(?=\#?\w+;) | (?<![^\W_])_ | _(?![^\W_]) | (?<![^ ])\#(?=\#*$)""",
    re.VERBOSE,
)
# Where a backslash goes so that a line opens no quote, list, rule or heading.
_BLOCK_START = re.compile(r"^(?=>|[-+](?:[- ]|$)|=+$|#+ )|^\d{1,9}(?=[.)](?: |$))")
# Readers and chat apps link these even when they are escaped, but never inside a code span.
_LINKABLE = re.compile(
    r"""( (?: (?<![a-z0-9+])[a-z][a-z0-9+]{0,30}:// | ://(?=\w) | (?<![a-z0-9])www\. )
        [\w\-.~:/?\#@!$&+,;=%]*[\w/]
    | (?<![\w.+-])[\w.+-]*@\w(?:[\w.-]*\w)?
    | (?<![\w.-])(?:[\w-]+\.)+(?:com|org|net|edu|gov|info|io|ai|app|dev|co|me|ly|xyz|cn|ru|uk|de)\b
        (?:/[\w\-./?=&%]*[\w/])?
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_CHAT_ANSWER_COLUMNS = 420
_CHAT_ITEMS = 3
_CHAT_PASSAGE_CHARS = 240
_CHART_BLOCKS = 20


def escape(text: str) -> str:
    """One line of CommonMark that shows this text, and can become no link, mention or markup."""
    return _inline([e.Run(one_line(text))])


def to_markdown(report: Report) -> str:
    return write(Composer(report).layout())


def write(layout: e.Layout) -> str:
    blocks = [f"# {escape(layout.title)}", f"*{escape(layout.byline)}*", *_notices(layout)]
    for part in layout.parts:
        if part.heading:
            blocks.append(f"## {escape(part.heading)}")
        blocks += [_element(element) for element in part.elements]
    return "\n\n".join(blocks) + "\n"


def chat_summary(report: Report) -> str:
    """Ten seconds' reading; a quick answer is given whole."""
    composer = Composer(report)
    layout = composer.layout()
    if report.kind == "answer":
        blocks = _notices(layout)
        for part in layout.parts:
            if part.heading and part.role != "summary":
                blocks.append(_bold(part.heading))
            blocks += [_element(element, linked=True) for element in part.elements]
        return "\n\n".join(blocks)

    blocks = [_bold(shorten(layout.title, _CHAT_PASSAGE_CHARS)), *_notices(layout)]
    answer = _opening(report.summary)
    if answer:
        blocks.append(_inline(composer.line(*answer), linked=True))
    said = {sentence.text for sentence in answer}
    findings = [finding.sentence for finding in report.findings]
    for key, sentences in (("changes", report.changes), ("findings", findings)):
        fresh = [sentence for sentence in sentences if key == "changes" or sentence.text not in said]
        if chosen := fresh[:_CHAT_ITEMS]:
            said.update(sentence.text for sentence in chosen)
            more = f" ({len(chosen)}/{len(fresh)})" if key == "changes" and fresh != chosen else ""
            items = e.Items([*map(composer.line, chosen)])
            blocks += [_bold(composer.word(key) + more), _element(items, linked=True)]
    if not answer and not findings:
        shown = (x.passage if isinstance(x, e.Grid) else x for part in layout.parts for x in part.elements)
        quotes = [item for item in shown if isinstance(item, e.Quote)]
        for quote in quotes[:_CHAT_ITEMS]:
            short = e.Quote(shorten(quote.text, _CHAT_PASSAGE_CHARS), quote.marks, quote.code)
            blocks.append(_element(short, linked=True))
    if report.gaps:
        blocks.append(
            f"{_bold(composer.word('gap'))}: {_inline(composer.line(Sentence(text=report.gaps[0])))}"
        )
    return "\n\n".join(blocks)


def describe_source(report: Report, n: int) -> str:
    """A source, and every stored quote that the report cites from it."""
    composer = Composer(report)
    if n not in composer.sources:
        return escape(composer.word("no_such_source"))
    blocks = [_source(composer.sources[n])]
    citations = (citation for sentence in report.sentences() for citation in sentence.citations)
    for excerpt in composer.excerpts(citations, n):
        notes = [escape(excerpt.label), escape(excerpt.page)]
        if excerpt.link:
            notes.append(_link(composer.word("open_passage"), excerpt.link))
        blocks += [f"> {escape(excerpt.text)}", " · ".join(filter(None, notes))]
    return "\n\n".join(blocks)


def _opening(summary: list[Sentence]) -> list[Sentence]:
    """Whole sentences only: half of one could mislead."""
    used = 0
    for count, sentence in enumerate(summary):
        used += columns(sentence.text)
        if count and used > _CHAT_ANSWER_COLUMNS:
            return summary[:count]
    return summary


def _notices(layout: e.Layout) -> list[str]:
    return [f"> {escape(notice)}" for notice in layout.notices]


def _element(element: e.Element, linked: bool = False) -> str:
    def inline(line: e.Line) -> str:
        return _inline(line, linked)

    def table(header: list[str], rows: list[list[e.Line]]) -> str:
        cells = [[*map(escape, header)], ["---"] * len(header)]
        cells += [[_inline(line, linked, in_table=True) for line in row] for row in rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)

    match element:
        case e.Prose():
            return inline(element.line)
        case e.Items():
            return _list([*map(inline, element.lines)], element.ordered)
        case e.Findings():
            return _list([f"{inline(f.line)} — *{escape(f.confidence)}*" for f in element.findings], True)
        case e.Grid(passage=e.Quote() as passage):
            return _element(passage, linked)
        case e.Grid():
            key = _list([f"{_bold(name)}: {escape(text)}" for name, text in element.hypotheses])
            grid = table(element.header, [[cell.line for cell in row] for row in element.rows])
            legend = escape(", ".join(e.plain(cell.line) for cell in element.legend))
            return "\n\n".join(filter(None, [key, grid, legend]))
        case e.Events():
            return _list([f"{_bold(when)} — {inline(line)}" for when, line in element.events])
        case e.Bars():
            rows = [[[e.Run(bar.label)], bar.line, [e.Run(_bar(bar))]] for bar in element.bars]
            return table([element.title, "", ""], rows)
        case e.Quote(code=True):
            fence = _fence(element.text, 3)
            return f"{fence}\n{element.text}\n{fence}\n{inline(element.marks)}".rstrip()
        case e.Quote():
            return f"> {inline([e.Run(one_line(element.text)), *element.marks])}"
        case e.Sources():
            return "\n\n".join(map(_source, element.sources))


def _bar(bar: e.Bar) -> str:
    return ("░" if bar.value < 0 else "█") * round(bar.length * _CHART_BLOCKS)


def _list(items: list[str], ordered: bool = False) -> str:
    return "\n".join(f"{f'{n}.' if ordered else '-'} {item}" for n, item in enumerate(items, 1))


def _source(source: e.Source) -> str:
    title = _link(source.title, source.link) if source.link else escape(source.title)
    return f"{source.mark} {title} — {escape(source.details)}"


def _link(text: str, link: str) -> str:
    target = re.sub(r"&(?=#?\w+;)", "&amp;", link)
    return f"[{_escape(text)}]({target})"


def _bold(text: str) -> str:
    return f"**{escape(text)}**" if text else ""


def _inline(line: e.Line, linked: bool = False, in_table: bool = False) -> str:
    pieces = [piece for run in line for piece in _shield(run)]
    written = []
    previous = ""
    # Neighbours of one style are joined first, or syntax could form across the seam.
    for style, runs in groupby(pieces, key=lambda run: run.style):
        if style == "cite":
            marks = (
                _link(r.text, r.source.link) if linked and r.source and r.source.link else r.text
                for r in runs
            )
            written.append(" " + "".join(marks))
        else:
            text = "".join(run.text for run in runs)
            # The space keeps "[1](" from starting a link.
            written.append(" " if previous == "cite" and not text.startswith(" ") else "")
            written.append(_code(text, in_table) if style == "code" else _escape(text))
        previous = style
    whole = "".join(written).strip()
    return whole if in_table else _BLOCK_START.sub(r"\g<0>\\", whole, count=1)


def _shield(run: e.Run) -> e.Line:
    if run.style in ("code", "cite"):
        return [run]
    return [
        e.Run(text, "code" if i % 2 else "plain") for i, text in enumerate(_LINKABLE.split(run.text)) if text
    ]


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _code(text: str, in_table: bool) -> str:
    fence = _fence(text, 1)
    pad = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return fence + pad + (text.replace("|", "\\|") if in_table else text) + pad + fence


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
