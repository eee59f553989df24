{# Word insists on the schema's order of elements, which these macros keep. Sizes are in points. #}
{% macro letters(use="", size=0, colour="", bold=false, raised=false) %}
<w:rPr>
{% if use %}<w:rFonts w:ascii="{{ font[use] }}" w:hAnsi="{{ font[use] }}" w:cs="{{ font[use] }}"/>{% endif %}
{% if bold %}<w:b/><w:bCs/>{% endif %}
{% if colour %}<w:color w:val="{{ c[colour] }}"/>{% endif %}
{% if size %}<w:sz w:val="{{ (size * 2) | int }}"/><w:szCs w:val="{{ (size * 2) | int }}"/>{% endif %}
{% if raised %}<w:vertAlign w:val="superscript"/>{% endif %}
</w:rPr>
{% endmacro %}
{% macro paragraph(name, text="", before=0, after=8, line=1.2, keep=false, fill="", pad=0, bar=false, hanging=0, centred=false, outline=false, ltr=false) %}
<w:style w:type="paragraph" w:styleId="{{ name | title | replace(' ', '') }}"><w:name w:val="{{ name }}"/><w:basedOn w:val="Normal"/><w:qFormat/>
<w:pPr>
{% if keep %}<w:keepNext/>{% endif %}
{% if pad %}<w:pBdr>{% for side in ("top", "left", "bottom", "right") %}<w:{{ side }} w:val="single" w:sz="4" w:space="{{ pad }}" w:color="{{ c[fill] }}"/>{% endfor %}</w:pBdr>{% endif %}
{% if bar %}<w:pBdr><w:{{ "right" if layout.right_to_left else "left" }} w:val="single" w:sz="18" w:space="10" w:color="{{ c.rule }}"/></w:pBdr>{% endif %}
{% if fill %}<w:shd w:val="clear" w:color="auto" w:fill="{{ c[fill] }}"/>{% endif %}
{% if ltr %}<w:bidi w:val="0"/>{% endif %}
<w:spacing w:before="{{ before * 20 }}" w:after="{{ after * 20 }}" w:line="{{ (line * 240) | int }}" w:lineRule="auto"/>
{% if pad or bar %}<w:ind w:left="{{ (pad or 12) * 20 }}" w:right="{{ pad * 20 }}"/>{% elif hanging %}<w:ind w:left="{{ hanging * 20 }}" w:hanging="{{ hanging * 20 }}"/>{% endif %}
{% if centred %}<w:jc w:val="center"/>{% endif %}
{% if outline %}<w:outlineLvl w:val="0"/>{% endif %}
</w:pPr>{{ text }}</w:style>
{% endmacro %}
{% macro character(name, text) %}
<w:style w:type="character" w:styleId="{{ name }}"><w:name w:val="{{ name }}"/>{{ text }}</w:style>
{% endmacro %}
{% macro table(name, pad, ruled) %}
<w:style w:type="table" w:styleId="{{ name }}"><w:name w:val="{{ name }}"/><w:tblPr>
{% if ruled %}<w:tblBorders>{% for side in ("bottom", "insideH") %}<w:{{ side }} w:val="single" w:sz="4" w:color="{{ c.rule }}"/>{% endfor %}</w:tblBorders>{% endif %}
<w:tblCellMar>{% for side in ("top", "left", "bottom", "right") %}<w:{{ side }} w:w="{{ pad * 20 if loop.index is odd else 120 }}" w:type="dxa"/>{% endfor %}</w:tblCellMar>
</w:tblPr></w:style>
{% endmacro %}
{% set east_asian = layout.language[:2] in ("zh", "ja", "ko") %}
<w:styles {{ namespaces | safe }}>
<w:docDefaults><w:rPrDefault><w:rPr>
<w:rFonts w:ascii="{{ font.body }}" w:hAnsi="{{ font.body }}" w:cs="{{ font.body }}" w:eastAsia="{{ {'ja': 'Yu Gothic', 'ko': 'Malgun Gothic'}.get(layout.language[:2], 'Microsoft YaHei') }}"/>
<w:color w:val="{{ c.ink }}"/><w:sz w:val="21"/><w:szCs w:val="21"/>
<w:lang w:val="{{ 'en' if east_asian or layout.right_to_left else layout.language }}" w:eastAsia="{{ layout.language if east_asian else 'zh-CN' }}" w:bidi="{{ layout.language if layout.right_to_left else 'ar' }}"/>
</w:rPr></w:rPrDefault></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/>
<w:pPr><w:widowControl/>{% if layout.right_to_left %}<w:bidi/>{% endif %}<w:spacing w:after="160" w:line="288" w:lineRule="auto"/></w:pPr></w:style>
{{ paragraph("Title", letters("heading", 22, bold=true), after=18, line=1.05) }}
{{ paragraph("Subtitle", letters("heading", 9.5, "accent", bold=true), after=6) }}
{{ paragraph("heading 1", letters("heading", 13.5, "accent", bold=true), before=20, after=8, line=1.05, keep=true, outline=true) }}
{{ paragraph("Notice", letters("heading", 9), fill="notice", pad=7) }}
{{ paragraph("Summary", letters(size=11.5), fill="tint", pad=9) }}
{{ paragraph("List Bullet", after=5) }}
{{ paragraph("List Number", after=6) }}
{{ paragraph("Quote", before=10, after=12, bar=true) }}
{{ paragraph("Listing", letters("code", 9), before=8, after=12, line=1.1, fill="tint", pad=7, ltr=true) }}
{{ paragraph("caption", letters("heading", 9.5, bold=true), before=12, after=5, keep=true) }}
{{ paragraph("Hypothesis", after=6, line=1, keep=true) }}
{{ paragraph("Event", after=3, before=3) }}
{{ paragraph("Table Text", letters("heading", 9), after=0, line=1.1) }}
{{ paragraph("Table Heading", letters("heading", 9, bold=true), after=0, line=1.1, keep=true) }}
{{ paragraph("Table Sign", letters("heading", 9, bold=true), after=0, line=1.1, centred=true) }}
{{ paragraph("Bar", letters(size=10), after=0, line=1, fill="accent") }}
{{ paragraph("Gap", letters(size=8), after=0, line=1) }}
{{ paragraph("Bibliography", letters("heading", 9), after=7, hanging=28) }}
{{ paragraph("header", after=14) }}
{{ paragraph("footer", letters("heading", 8, "muted"), after=0) }}
{{ character("Citation", letters("heading", 11.5, "accent", raised=true)) }}
{{ character("Code", letters("code", 9)) }}
{{ character("Caution", letters("heading", 8, "caution")) }}
{{ character("Tag", letters("heading", 8)) }}
{{ character("Label", letters("heading", 9.5, "accent", bold=true)) }}
{{ character("Detail", letters(size=8, colour="muted")) }}
{{ character("Hyperlink", letters(colour="accent")) }}
{{ table("Ruled", 5, ruled=true) }}
{{ table("Open", 2, ruled=false) }}
</w:styles>
