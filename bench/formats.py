"""How long each format takes at 3,000 and 30,000 words, and how many words a PDF page holds.

python -m bench.formats [FOLDER]     # with a folder, the 3,000-word files are kept there
"""

import json
import random
import sys
import time
from datetime import date
from pathlib import Path
from typing import get_args

import pypdfium2

from research_core.brief import Format
from research_core.report import model as m
from research_core.report.render import render

PROSE = """The council's trial ran for two years on routes that cross the old town, and the operator
published monthly figures for energy, repairs and missed journeys. Most of the saving came from
cheaper electricity at night, while the price of each vehicle stayed well above that of a diesel."""
WORDS = PROSE.replace(".", "").lower().split()


def word_count(report: m.Report) -> int:
    return sum(len(sentence.text.split()) for sentence in report.sentences())


def make_report(words: int, figures: bool = True) -> m.Report:
    """Every sentence cites its own quote; there is a source for each 150 words."""
    chance = random.Random(words)
    sources = max(words // 150, 3)

    def text(length: int) -> str:
        return " ".join(chance.choices(WORDS, k=length)).capitalize()

    def sentence(length: int = 18) -> m.Sentence:
        cited = m.Citation(n=chance.randint(1, sources), claim="c", label="single-source", quotes=[text(25)])
        return m.Sentence(text=f"{text(length)}.", citations=[cited])

    def figure(number: int) -> m.Block:
        points = [m.Point(label=text(2), value=i + 1, shown=sentence(1)) for i in range(5)]
        rows = [m.MatrixRow(proposition=sentence(), cells=["expected", "tension"]) for _ in range(4)]
        choices: list[m.Block] = [
            m.Table(header=[text(1)] * 4, rows=[[sentence(3) for _ in range(4)] for _ in range(5)]),
            m.Chart(title=text(5), points=points),
            m.Timeline(events=[(str(2020 + i), sentence()) for i in range(4)]),
            m.Matrix(hypotheses=[text(8), text(8)], rows=rows),
        ]
        return choices[number % len(choices)]

    today = date(2026, 11, 2)
    report = m.Report(
        title=text(10),
        language="en",
        written=today,
        summary=[sentence() for _ in range(3)],
        findings=[m.Finding(sentence=sentence(), confidence="high") for _ in range(4)],
        gaps=[text(18)],
        method=[text(18)],
        references=[
            m.Reference(
                n=n, source="s", title=text(8), url=f"https://s{n}.example/", grade="blog", fetched=today
            )
            for n in range(1, sources + 1)
        ],
    )
    while word_count(report) < words:
        blocks: list[m.Block] = [m.Paragraph(sentences=[sentence() for _ in range(4)]) for _ in range(3)]
        if figures:
            blocks.append(figure(len(report.sections)))
        report.sections.append(m.Section(heading=text(4), blocks=blocks))
    return report


def pages_filled(report: m.Report) -> float:
    """The last page counts for as much of it as is used."""
    with pypdfium2.PdfDocument(render(report, "pdf").content) as pdf:
        last = pdf[len(pdf) - 1]
        text, height = last.get_textpage(), last.get_height()
        bottoms = [text.get_rect(i)[1] for i in range(text.count_rects())]
        lowest = min(bottom for bottom in bottoms if bottom > 70)
        return float(len(pdf) - lowest / height)


def main() -> None:
    figures: dict[str, object] = {}
    for words in (3_000, 30_000):
        report = make_report(words)
        for format in get_args(Format):
            wall, cpu = time.perf_counter(), time.process_time()
            rendered = render(report, format)
            seconds = {
                "wall": round(time.perf_counter() - wall, 2),
                "cpu": round(time.process_time() - cpu, 2),
            }
            if rendered.format != format:
                sys.exit(f"{format} was not delivered: {rendered.notice}")
            figures[f"{format}_{words}"] = seconds
            print(f"{format:5}{word_count(report):7,} words  {seconds}  {len(rendered.content) // 1024} KiB")
            if words == 3_000 and sys.argv[1:]:
                (Path(sys.argv[1]) / rendered.name).write_bytes(rendered.content)
    for name, with_figures in (("prose", False), ("figures", True)):
        for words in (1_500, 3_000):
            report = make_report(words, with_figures)
            figures[f"words_per_page_{name}_{words}"] = round(word_count(report) / pages_filled(report))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
