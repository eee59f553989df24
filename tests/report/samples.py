"""Reports with every kind of block, about a made-up town."""

from datetime import date

from research_core.report import model as m

ENGLISH = {
    "title": "Should Eastmere replace its diesel buses with battery buses by 2030?",
    "notice": "Two suppliers' price lists were behind a login, so purchase costs rest on public tenders.",
    "answer": "Yes, on nine of its twelve routes: battery buses cost 18% less to run over their life.",
    "caveat": "The three rural routes need more winter range than any tendered model has shown.",
    "cost": "Energy and maintenance together fell from €0.61 to €0.38 a kilometre in the two-year trial.",
    "range": "Range dropped by 31% on days below −5 °C, mostly because of cabin heating.",
    "grid": "The depot's grid connection can charge 40 buses overnight without an upgrade.",
    "code": "The charger limit is set by `max_power_kw` in the depot's configuration.",
    "quote": "Across 24 months, energy and maintenance averaged €0.38 per km, against €0.61 for diesel.",
    "gap": "No source gives battery life beyond eight years, which decides the resale value.",
    "method": "Read 23 sources in two rounds; 41 claims were checked against their quotes.",
    "source": "Eastmere Transit: final report on the battery bus trial",
    "headings": ["Costs and range", "The three offers", "How it got here", "Why winter range fell"],
    "header": ["Model", "Price", "Winter range", "Notes"],
    "chart": "Running cost by drive, euros a kilometre",
    "drives": ["Diesel", "Hybrid", "Hydrogen", "Battery"],
    "hypotheses": ["Cabin heating drains the battery", "The cells have aged", "Drivers changed routes"],
}
CHINESE = {
    "title": "东湖市是否应在2030年前用纯电动公交车取代柴油车？",
    "notice": "两家供应商的价目表需要登录，因此购车成本以公开招标为依据。",
    "answer": "十二条线路中有九条应当更换：纯电动公交车的全生命周期成本低18%。",
    "caveat": "三条乡村线路所需的冬季续航超过了所有投标车型的实测水平。",
    "cost": "在为期两年的试点中，能源与维护成本从每公里0.61欧元降至0.38欧元。",
    "range": "气温低于零下5度时，续航下降31%，主要原因是车厢供暖。",
    "grid": "车场现有的电网接入无需升级，即可在夜间为40辆车充电。",
    "code": "充电功率上限由车场配置中的`max_power_kw`设定。",
    "quote": "24个月内，能源与维护成本平均为每公里0.38欧元，而柴油车为0.61欧元。",
    "gap": "没有来源给出八年以上的电池寿命数据，而这决定了残值。",
    "method": "分两轮阅读了23个来源，对照引文核查了41项陈述。",
    "source": "东湖公交：纯电动公交车试点总结报告",
    "headings": ["成本与续航", "三份报价", "事件经过", "冬季续航为何下降"],
    "header": ["车型", "价格", "冬季续航", "备注"],
    "chart": "各类动力的运营成本（欧元/公里）",
    "drives": ["柴油", "混合动力", "氢能", "纯电动"],
    "hypotheses": ["车厢供暖耗电", "电芯老化", "司机更改了线路"],
}


def in_words(text):
    """The sample's words, all replaced by one text."""
    return {key: text if isinstance(value, str) else [text] * len(value) for key, value in ENGLISH.items()}


WORDS = {
    "en": ENGLISH,
    "zh": CHINESE,
    "ru": in_words("Электробусы обходятся на 18% дешевле."),
    "ja": in_words("電気バスの運行費は18%安くなりました。"),
    "ar": in_words("تكلفة الحافلات الكهربائية أقل بنسبة 18% في عام 2026."),
}


def sample(language="en", words=None, repeat=1):
    words = words or WORDS[language]

    def cited(text, *numbers, label="corroborated"):
        citations = [
            m.Citation(n=n, claim=f"c{n}", label=label, quotes=[words["quote"]], page=14 if n == 2 else None)
            for n in numbers
        ]
        return m.Sentence(text=words.get(text, text), citations=citations)

    cost, reach = cited("cost", 1, 2), cited("range", 2)
    grid = cited("grid", 3, label="single-source")
    offers = [
        [cited(name), cited(price, 1), cited(distance, 2), note]
        for name, price, distance, note in [
            ("Arden E12", "€540,000", "210 km", grid),
            ("Borel Volt", "€498,000", "185 km", reach),
            ("Corso 12e", "€575,000", "240 km", cited("—")),
        ]
    ]
    points = [
        m.Point(label=label, value=value, shown=cited(f"€{value}", 1))
        for label, value in zip(words["drives"], [0.61, 0.52, 0.74, 0.38], strict=True)
    ]
    matrix = [
        m.MatrixRow(proposition=reach, cells=["expected", "tension", "contradicts"]),
        m.MatrixRow(proposition=cost, cells=["compatible", "unknown", "not_applicable"]),
    ]
    blocks = [
        [
            m.Paragraph(sentences=[cost, reach, cited("code", 3, label="unverified")]),
            m.Chart(title=words["chart"], points=points),
            m.Bullets(items=[[grid], [cited("caveat", 2)]]),
            m.Verbatim(passage=cited("quote", 1)),
            m.Verbatim(passage=cited("[depot]\n  max_power_kw = 150", 3), code=True),
        ],
        [m.Table(header=words["header"], rows=offers), m.Bullets(items=[[cost], [grid]], ordered=True)],
        [m.Timeline(events=[("2024-03", grid), ("2025-01", reach), ("2026-06-30", cost)])],
        [m.Matrix(hypotheses=words["hypotheses"], rows=matrix)],
    ]
    sections = [m.Section(heading=h, blocks=b) for h, b in zip(words["headings"], blocks, strict=True)]
    sources = [
        ("https://transit.example/trial", "primary"),
        ("https://institute.example/winter_(2025).pdf", "secondary"),
        ("file:///knowledge/depot.md", "ungraded"),
    ]
    return m.Report(
        title=words["title"],
        language=language,
        written=date(2026, 11, 2),
        notices=[words["notice"]],
        summary=[cited("answer", 1, 2), cited("caveat", 2)],
        findings=[
            m.Finding(sentence=cost, confidence="high"),
            m.Finding(sentence=reach, confidence="medium"),
            m.Finding(sentence=grid, confidence="low"),
        ],
        sections=sections * repeat,
        gaps=[words["gap"]],
        method=[words["method"]],
        references=[
            m.Reference(
                n=n,
                source=f"s{n}",
                title=words["source"],
                url=url,
                grade=grade,
                fetched=date(2026, 11, 1),
                published=date(2026, 6, 30) if n < 3 else None,
                private=n == 3,
            )
            for n, (url, grade) in enumerate(sources, 1)
        ],
    )


def crowded(language="en"):
    """More of everything than fits a page or a slide."""
    words = WORDS[language]
    report = sample(language)
    cost, reach = (finding.sentence for finding in report.findings[:2])
    long = cost.model_copy(update={"text": " ".join([words["cost"]] * 22)})
    unbroken = cost.model_copy(update={"text": "0123456789abcdef" * 12})
    values = [-12, 30, 7.5, 0, -3, 22, 18, 9, 14, 27]
    points = [
        m.Point(label=str(2016 + i), value=value, shown=cost.model_copy(update={"text": f"{value}%"}))
        for i, value in enumerate(values)
    ]
    cells = ["expected", "compatible", "tension", "contradicts", "unknown", "not_applicable"]
    blocks = [
        m.Paragraph(sentences=[cost, reach, unbroken] * 3),
        m.Table(
            header=words["header"][:3], rows=[[m.Sentence(text=f"row-{i}"), cost, reach] for i in range(24)]
        ),
        m.Table(header=words["header"][:2], rows=[[unbroken, long]]),
        m.Table(header=words["header"] * 3, rows=[[point.shown for point in points] + [reach]] * 2),
        m.Chart(title=words["chart"], points=points),
        m.Timeline(events=[(f"{2016 + i}-03", cost) for i in range(7)]),
        m.Matrix(hypotheses=words["hypotheses"] * 2, rows=[m.MatrixRow(proposition=cost, cells=cells)] * 4),
    ]
    report.title = " ".join([words["title"]] * 3)
    report.findings = [m.Finding(sentence=long, confidence="high")]
    report.sections = [m.Section(heading=" ".join([words["title"]] * 2), blocks=blocks)]
    return report
