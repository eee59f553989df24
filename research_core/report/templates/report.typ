#let data = json(bytes(sys.inputs.data))
#let (layout: report, fonts) = data
#let c = data.colours.pairs().map(((name, hex)) => (name, rgb(hex))).to-dict()
#let dense = data.language in ("zh", "ja", "ko")
#let rtl-script = report.right_to_left
#let sans(size, ..options) = text(font: fonts.heading, size: size, ..options)
#let side(value) = if rtl-script { (right: value) } else { (left: value) }
#let hairline = 0.5pt + c.rule

#set document(title: report.title)
#set text(
  font: fonts.body, size: if dense { 10pt } else { 10.8pt }, fill: c.ink,
  lang: data.language, dir: if rtl-script { rtl } else { ltr }, top-edge: 0.72em,
)
#set par(leading: if dense or rtl-script { 0.95em } else { 0.64em }, spacing: if dense or rtl-script { 1.5em } else { 1.15em }, justify: dense)
#set page(
  paper: data.page_size, fill: c.paper, margin: (x: 2.4cm, top: 2.1cm, bottom: 2.3cm),
  footer: context sans(8pt, fill: c.muted, grid(
    columns: (1fr, auto), report.byline, text(dir: ltr, counter(page).display("1 / 1", both: true)),
  )),
)
#set list(marker: text(fill: c.accent)[•], spacing: 1em, body-indent: 0.7em)
#set enum(spacing: 1em, numbering: n => sans(0.85em, fill: c.accent, weight: "bold")[#n.])
#show heading: set text(font: fonts.heading, size: 13pt, weight: "bold")
#show heading: set block(above: 22pt, below: 11pt)
#show raw: set text(font: fonts.code)
#show table: set par(justify: false, leading: 0.65em)
// An address or a hash has nowhere to break, and would run off the page.
#show regex("[!-~]{22,}"): word => word.text.matches(regex(".{1,12}?[/_.-]|.{1,8}")).map(piece => piece.text).join(h(0.01pt))

#let linked(address, body) = if address == "" { body } else { link(address, body) }
#let inline(line) = for run in line {
  if run.style == "cite" {
    sym.wj + h(0.6pt) + sym.wj
    box(linked(run.link, sans(7.5pt, fill: c.accent, baseline: -1.6pt, dir: ltr, run.text)))
  } else if run.style == "code" {
    // A short flag such as -wal is not broken at its hyphen.
    if run.text.len() < 12 { box(raw(run.text)) } else { raw(run.text) }
  }
  else if run.style == "caution" { sans(8pt, fill: c.caution, run.text) }
  else { run.text }
}
// Each piece keeps its own direction, so that a date reads the same in every script.
#let dotted(pieces) = pieces.split(" · ").map(piece => box(piece)).join(" · ")
#let pill(tone, body) = box(fill: c.at(tone), radius: 7pt, inset: (x: 6pt), outset: (y: 3.6pt), sans(7.5pt, body))
#let panel(fill, body) = block(width: 100%, fill: fill, radius: 3pt, inset: (x: 13pt, y: 11pt), body)
#let label-text(body) = sans(9.5pt, fill: c.accent, weight: "bold", body)

#let draw-table(element) = {
  let matrix = element.hypotheses != ()
  if matrix {
    block(sticky: true, grid(
      columns: (auto, 1fr), column-gutter: 10pt, row-gutter: 0.8em, align: start + top,
      ..element.hypotheses.map(((name, words)) => (pad(top: 1pt, label-text(name)), words)).flatten(),
    ))
  }
  block(above: 16pt, below: if matrix { 12pt } else { 18pt }, sticky: matrix and element.rows.len() < 8, sans(
    if element.header.len() > 5 { 8pt } else { 9pt }, hyphenate: element.header.len() > 5,
    table(
      columns: element.widths.map(share => share * 1fr), inset: (x: 6pt, y: 6.5pt),
      align: (x, _) => if matrix and x > 0 { center + horizon } else { start },
      stroke: (_, y) => (bottom: if y == 0 { 1pt + c.accent } else { hairline }),
      table.header(..element.header.map(words => table.cell(fill: c.tint, strong(words)))),
      ..element.rows.flatten().map(cell => if cell.tone == "" {
        table.cell(breakable: cell.line.map(run => run.text.len()).sum(default: 0) > 240, inline(cell.line))
      } else {
        table.cell(fill: c.at(cell.tone), stroke: (x: 1.5pt + c.paper), strong(inline(cell.line)))
      }),
    ),
  ))
  if matrix { par(justify: false, element.legend.map(cell => pill(cell.tone, inline(cell.line))).join(" ")) }
}

#let draw(element) = if element.kind == "prose" {
  par(inline(element.line))
} else if element.kind == "items" {
  block((if element.ordered { enum } else { list })(..element.lines.map(inline)))
} else if element.kind == "findings" {
  for (i, finding) in element.findings.enumerate() {
    block(spacing: 0pt, breakable: finding.line.map(run => run.text.len()).sum(default: 0) > 600, grid(
      columns: (22pt, 1fr, 100pt), inset: (y: 8pt), stroke: (top: hairline), align: (start, start, end),
      sans(10.8pt, fill: c.accent, weight: "bold", str(i + 1)),
      inline(finding.line),
      pad(top: 1.5pt, pill(finding.tone, finding.confidence)),
    ))
  }
} else if element.kind == "grid" {
  element.panels.map(draw-table).join()
} else if element.kind == "events" {
  let dot = place(start, dx: if rtl-script { 17pt } else { -17pt }, dy: 1.2pt, circle(radius: 3pt, fill: c.accent))
  set par(justify: false)
  grid(
    columns: (78pt, 1fr), inset: (x, _) => if x == 1 { (y: 6pt, ..side(14pt)) } else { (top: 7pt, bottom: 6pt) },
    column-gutter: 14pt, align: (end, start), stroke: (x, _) => if x == 1 { (left: 1.2pt + c.rule) },
    ..element.events.map(((when, line)) => (label-text(when), dot + inline(line))).flatten(),
  )
} else if element.kind == "bars" {
  set par(justify: false)
  block(above: 20pt, below: 20pt, breakable: element.bars.len() > 12, sans(9pt, {
    block(sticky: true, below: 11pt, strong(element.title))
    let widest(texts, most) = calc.min(most, calc.max(..texts.map(words => measure(words).width)) + 2pt)
    context grid(
      columns: (
        widest(element.bars.map(bar => bar.label), 130pt), 1fr, widest(element.bars.map(bar => inline(bar.line)), 130pt),
      ),
      column-gutter: 10pt, row-gutter: 8pt, align: start + horizon,
      ..element.bars.map(bar => (
        bar.label,
        h(bar.start * 99%) + box(width: bar.length * 99% + 0.5pt, height: 12pt, radius: 1pt, fill: c.accent),
        inline(bar.line),
      )).flatten(),
    )
  }))
} else if element.kind == "quote" and element.code {
  set par(justify: false)
  set block(breakable: element.text.len() > 600)
  panel(c.tint, grid(
    columns: (1fr, auto), column-gutter: 8pt, align: (left, bottom), text(dir: ltr, raw(element.text, block: true)), inline(element.marks),
  ))
} else if element.kind == "quote" {
  // A quote keeps its own language, which may run the other way.
  let letter = element.text.find(regex("\\p{L}"))
  set text(dir: if letter != none and letter.contains(regex("[\\p{Arabic}\\p{Hebrew}]")) { rtl } else { ltr })
  block(width: 100%, stroke: side(2pt + c.rule), inset: (y: 3pt, ..side(12pt)), element.text + inline(element.marks))
} else if element.kind == "sources" {
  set par(justify: false, leading: 0.7em)
  for source in element.sources {
    block(spacing: 9pt, breakable: source.title.len() > 600, sans(9pt, grid(
      columns: (26pt, 1fr),
      box(text(fill: c.muted, dir: ltr, "[" + str(source.n) + "]")),
      linked(source.link, text(fill: if source.link == "" { c.ink } else { c.accent }, source.title))
        + linebreak() + text(7.8pt, fill: c.muted, dotted(source.details)),
    )))
  }
}

#if data.logo != none { block(below: 22pt, image(bytes(data.logo), height: 30pt)) }
#block(below: 14pt, label-text(dotted(report.byline)))
#block(below: 20pt, par(
  justify: false, leading: if dense or rtl-script { 14pt } else { 10pt }, sans(if report.title.len() > 200 { 14pt } else { 22pt }, weight: "bold", report.title),
))
#for notice in report.notices { block(spacing: 8pt, panel(c.notice, sans(9pt, notice))) }
#for part in report.parts {
  let body = {
    if part.heading != "" { heading(part.heading) }
    for element in part.elements { draw(element) }
  }
  if part.role == "summary" {
    show heading: set text(size: 9.5pt, fill: c.accent)
    block(above: 10pt, panel(c.tint, pad(y: 3pt, body)))
  } else if part.role == "method" {
    show list: set text(font: fonts.heading, size: 9pt, fill: c.muted)
    body
  } else { body }
}
