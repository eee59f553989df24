"""Reading a writer's Markdown, in which `[c3]` ties a sentence to a claim.

Nothing that the writer typed becomes a link, a quote or a citation number.
"""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from research_core.ledger import Claim, Ledger
from research_core.passages import split_sentences
from research_core.report.model import Block, Bullets, Citation, Paragraph, Sentence, Table, Verbatim

URL = re.compile(r"(?i)(?:\b[a-z][a-z0-9+.-]{0,20}://|\bwww\.)[!-_a-~]*[\w/]", re.ASCII)
_MARK = re.compile(r" ?[\[【(（]c\d{1,9}(?:[,;，、；]? ?c\d{1,9})*[\]】)）]")
_CODE_OR_TYPED_NUMBER = re.compile(r"(`[^`]*`)|(?: |(?<![A-Za-z_]))\[\^?s?\d{1,4}(?:, ?s?\d{1,4})*\]")
_QUOTED = re.compile(r'`[^`]*`|["“„«]([^"“”„«»]+)["”“»]')
_FENCED = re.compile(r"^(`{3,})[^`\n]*\n(.*?)\n\1$", re.DOTALL | re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")


def plain(text: str) -> str:
    """A model's words as one line, with no address or citation mark."""
    return _untyped(" ".join(URL.sub("", _MARK.sub("", _one_line(text))).split()))


def parse(markdown: str, ledger: Ledger) -> list[Block]:
    nodes = SyntaxTreeNode(_parser().parse(_CONTROL.sub("", markdown))).children
    return [block for node in nodes for block in _blocks(node, ledger)]


def sentence(text: str, ledger: Ledger) -> Sentence:
    """The whole text as one sentence, citing every claim marked in it."""
    text = _one_line(text)
    return cited(_untyped(_MARK.sub("", text)), " ".join(_MARK.findall(text)), ledger)


def claim_ids(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?<![A-Za-z])c\d+", text)))


def cited(text: str, marks: str, ledger: Ledger) -> Sentence:
    claims = (ledger.claims.get(name) for name in claim_ids(marks))
    citable = [claim for claim in claims if claim and claim.borne_out is not False]
    return Sentence(text=text.strip(), citations=[cite(claim, ledger) for claim in citable])


def cite(claim: Claim, ledger: Ledger, source: str | None = None) -> Citation:
    """Until the report is assembled, `n` is the number in the source's id."""
    source = source or claim.evidence[0].source
    evidence = [piece for piece in claim.support if piece.source == source]
    starts = ledger.sources[source].document.page_starts
    return Citation(
        n=int(source[1:]),
        claim=claim.id,
        label=ledger.label(claim),
        quotes=[piece.quote for piece in evidence],
        page=sum(start <= evidence[-1].start for start in starts) or None,
    )


def marked(sentence: Sentence) -> str:
    """As a writer would have typed it."""
    claims = ", ".join(dict.fromkeys(citation.claim for citation in sentence.citations))
    return f"{sentence.text} [{claims}]" if claims else sentence.text


def misquoted(text: str, evidence: list[str]) -> str | None:
    """Words in quotation marks that the evidence lacks. A term of a word or two is not a quotation."""
    known = _words(" ".join(evidence))
    phrases = (part for quoted in _QUOTED.findall(text) for part in re.split(r"…|\.{3}", quoted))
    long_enough = (phrase for phrase in phrases if len(re.findall(r"[^\W\d]{2,}", phrase)) > 2)
    return next((phrase for phrase in long_enough if _words(phrase) not in known), None)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def quotation(claim: Claim, ledger: Ledger) -> list[Verbatim]:
    """The claim's stored words, with each piece of code in a block of its own."""
    text = "\n".join(piece.quote for piece in claim.own_evidence)
    pieces, at = [], 0
    for fenced in _FENCED.finditer(text):
        pieces += [(text[at : fenced.start()].strip(), False), (fenced[2], True)]
        at = fenced.end()
    pieces.append((text[at:].strip(), False))
    return [
        Verbatim(passage=Sentence(text=words, citations=[cite(claim, ledger)]), code=code or words[0] == "|")
        for words, code in pieces
        if words
    ]


def sentences(text: str, ledger: Ledger) -> list[Sentence]:
    """A mark belongs to the sentence that it is in, or that it follows."""
    text = _one_line(text)
    marks, removed = [], 0
    for mark in _MARK.finditer(text):
        marks.append((mark.start() - removed, mark[0]))
        removed += len(mark[0])
    bare = _MARK.sub("", text)
    # Code is masked so that its full stops end nothing, and the letter in front rules out a heading or table.
    masked = re.sub(r"`[^`]*`", lambda code: "X" * len(code[0]), bare)
    starts = [0, *(span.start for span in split_sentences("X" + masked[1:])[1:])]
    found = []
    for start, end in zip(starts, [*starts[1:], len(bare)], strict=True):
        own = " ".join(mark for at, mark in marks if start < at <= end or at == start == 0)
        found.append(cited(_untyped(bare[start:end]), own, ledger))
    return [each for each in found if each.text]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "lheading"])


def _blocks(node: SyntaxTreeNode, ledger: Ledger) -> Iterator[Block]:
    """Headings come from the outline, and code only from a source, so both are passed over here."""
    match node.type:
        case "paragraph":
            yield Paragraph(sentences=sentences(_text(node), ledger))
        case "bullet_list" | "ordered_list":
            items = [sentences(_text(item), ledger) for item in node.children]
            yield Bullets(items=items, ordered=node.type == "ordered_list")
        case "table":
            header, *rows = (row.children for part in node.children for row in part.children)
            cells = [[sentence(_text(cell), ledger) for cell in row] for row in rows]
            yield Table(header=[plain(_text(cell)) for cell in header], rows=cells)
        case "blockquote":
            for citation in sentence(_text(node), ledger).citations:
                yield from quotation(ledger.claims[citation.claim], ledger)


def _text(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            return node.content
        case "code_inline":
            return f"`{node.content.replace('`', '')}`"
        case "softbreak" | "hardbreak":
            return " "
    return "".join(map(_text, node.children)) + (" " if node.type == "paragraph" else "")


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub("", text).split())


def _untyped(text: str) -> str:
    return _CODE_OR_TYPED_NUMBER.sub(lambda found: found[1] or "", text).strip()
