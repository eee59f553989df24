{% macro run(text, style="") %}
<w:r><w:rPr>{% if style %}<w:rStyle w:val="{{ style }}"/>{% endif %}{% if layout.right_to_left and not text.isascii() %}<w:rtl/>{% endif %}</w:rPr>
{% for row in text.split("\n") %}{% if not loop.first %}<w:br/>{% endif %}<w:t xml:space="preserve">{{ row }}</w:t>{% endfor %}</w:r>
{% endmacro %}
{% macro inline(line) %}
{% for piece in line %}
{% if piece.source %}
<w:hyperlink w:anchor="source{{ piece.source.n }}" w:tooltip="{{ (piece.excerpts[0].text if piece.excerpts else piece.source.title) | truncate(240, end='…') }}">{{ run(piece.text, "Citation") }}</w:hyperlink>
{% else %}
{{ run(piece.text, {"cite": "Citation", "code": "Code", "caution": "Caution"}.get(piece.style, "")) }}
{% endif %}
{% endfor %}
{% endmacro %}
{% macro p(style, content, list=0) %}
<w:p><w:pPr><w:pStyle w:val="{{ style }}"/>{% if list %}<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{{ list }}"/></w:numPr>{% endif %}</w:pPr>{{ content }}</w:p>
{% endmacro %}
{% macro pill(tone, text) %}
<w:r><w:rPr><w:rStyle w:val="Tag"/><w:shd w:val="clear" w:color="auto" w:fill="{{ c[tone] }}"/>{% if layout.right_to_left %}<w:rtl/>{% endif %}</w:rPr><w:t xml:space="preserve">&#160;{{ text | replace(" ", "\u00a0") }}&#160;</w:t></w:r>
{% endmacro %}
{% macro table(style, shares) %}
<w:tbl><w:tblPr><w:tblStyle w:val="{{ style }}"/>{% if layout.right_to_left %}<w:bidiVisual/>{% endif %}<w:tblW w:w="{{ width }}" w:type="dxa"/><w:tblLayout w:type="fixed"/></w:tblPr>
<w:tblGrid>{% for share in shares %}<w:gridCol w:w="{{ (share * width) | int }}"/>{% endfor %}</w:tblGrid>
{{ caller() }}</w:tbl>{{ p("Gap", "") }}
{% endmacro %}
{% macro cell(share, content, fill="", middle=false, rule=false) %}
<w:tc><w:tcPr><w:tcW w:w="{{ (share * width) | int }}" w:type="dxa"/>
{% if rule %}<w:tcBorders><w:left w:val="single" w:sz="12" w:color="{{ c.accent }}"/></w:tcBorders>{% endif %}
{% if fill %}<w:shd w:val="clear" w:color="auto" w:fill="{{ c[fill] }}"/>{% endif %}{% if middle %}<w:vAlign w:val="center"/>{% endif %}</w:tcPr>{{ content }}</w:tc>
{% endmacro %}
{# A row is kept on one page only when it is short: Word cuts off one that is taller than the page. #}
{% macro row(lines, header=false) %}
{% set content = caller() %}
<w:tr><w:trPr>{% if lines | sum(start=[]) | join(attribute="text") | length < 500 %}<w:cantSplit/>{% endif %}{% if header %}<w:tblHeader/>{% endif %}</w:trPr>{{ content }}</w:tr>
{% endmacro %}
{% macro numbered() %}{{ numbered_lists.append(numbered_lists | length + 2) or numbered_lists[-1] }}{% endmacro %}
{% macro draw(element, role) %}
{% if element.kind == "prose" %}
{{ p("Summary" if role == "summary" else "Normal", inline(element.line)) }}
{% elif element.kind == "items" %}
{% set list = numbered() if element.ordered else 1 %}
{% for line in element.lines %}{{ p("ListNumber" if element.ordered else "ListBullet", inline(line), list) }}{% endfor %}
{% elif element.kind == "findings" %}
{% set list = numbered() %}
{% for finding in element.findings %}{{ p("ListNumber", inline(finding.line) + run("  ") + pill(finding.tone, finding.confidence), list) }}{% endfor %}
{% elif element.kind == "grid" %}
{% for grid in element.panels(most_columns) %}
{% for name, text in grid.hypotheses %}{{ p("Hypothesis", run(name + "  ", "Label") + run(text)) }}{% endfor %}
{% call table("Ruled", grid.widths) %}
{% call row([], header=true) %}{% for text in grid.header %}{{ cell(grid.widths[loop.index0], p("TableSign" if grid.hypotheses and not loop.first else "TableHeading", run(text)), "tint") }}{% endfor %}{% endcall %}
{% for cells in grid.rows %}
{% call row(cells | map(attribute="line")) %}{% for one in cells %}{{ cell(grid.widths[loop.index0], p("TableSign" if one.tone else "TableText", inline(one.line)), one.tone, middle=one.tone) }}{% endfor %}{% endcall %}
{% endfor %}
{% endcall %}
{% if grid.legend %}<w:p>{% for one in grid.legend %}{{ pill(one.tone, one.line[0].text) }}{{ run(" ") }}{% endfor %}</w:p>{% endif %}
{% endfor %}
{% elif element.kind == "events" %}
{% call table("Open", [0.18, 0.82]) %}
{% for when, line in element.events %}
{% call row([line]) %}{{ cell(0.18, p("Event", run(when, "Label"))) }}{{ cell(0.82, p("Event", inline(line)), rule=true) }}{% endcall %}
{% endfor %}
{% endcall %}
{% elif element.kind == "bars" %}
{{ p("Caption", run(element.title)) }}
{% set track = 0.58 * width - 260 %}
{% call table("Open", [0.22, 0.58, 0.2]) %}
{% for bar in element.bars %}
{# The bar is a shaded paragraph, indented to its length. #}
{% set shape %}<w:p><w:pPr><w:pStyle w:val="{{ 'Bar' if bar.length else 'Gap' }}"/><w:ind w:left="{{ (bar.start * track) | int }}" w:right="{{ ((1 - bar.start - bar.length) * track) | int }}"/></w:pPr></w:p>{% endset %}
{% call row([bar.line]) %}{{ cell(0.22, p("TableText", run(bar.label)), middle=true) }}{{ cell(0.58, shape, middle=true) }}{{ cell(0.2, p("TableText", inline(bar.line)), middle=true) }}{% endcall %}
{% endfor %}
{% endcall %}
{% elif element.kind == "quote" %}
{{ p("Listing" if element.code else "Quote", run(element.text) + inline(element.marks)) }}
{% elif element.kind == "sources" %}
{% for source in element.sources %}
{% set entry %}
<w:bookmarkStart w:id="{{ source.n }}" w:name="source{{ source.n }}"/>{{ run(source.mark) }}<w:bookmarkEnd w:id="{{ source.n }}"/><w:r><w:tab/></w:r>
{% if source.link %}<w:hyperlink r:id="{{ relate(source.link) }}">{{ run(source.title, "Hyperlink") }}</w:hyperlink>{% else %}{{ run(source.title) }}{% endif %}
{{ run("\n" + source.details, "Detail") }}
{% endset %}
{{ p("Bibliography", entry) }}
{% endfor %}
{% endif %}
{% endmacro %}
<w:body {{ namespaces | safe }}>
{{ p("Subtitle", run(layout.byline)) }}
{{ p("Title", run(layout.title)) }}
{% for notice in layout.notices %}{{ p("Notice", run(notice)) }}{% endfor %}
{% for part in layout.parts %}
{% if part.heading %}{{ p("Heading1", run(part.heading)) }}{% endif %}
{% for element in part.elements %}{{ draw(element, part.role) }}{% endfor %}
{% endfor %}
</w:body>
