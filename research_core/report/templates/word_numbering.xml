<w:numbering {{ namespaces | safe }}>
{% for kind, mark in (("bullet", "•"), ("decimal", "%1.")) %}
<w:abstractNum w:abstractNumId="{{ loop.index0 }}"><w:lvl w:ilvl="0">
<w:start w:val="1"/><w:numFmt w:val="{{ kind }}"/><w:lvlText w:val="{{ mark }}"/>
<w:pPr><w:ind w:left="380" w:hanging="380"/></w:pPr>
<w:rPr><w:rFonts w:ascii="{{ font.heading }}" w:hAnsi="{{ font.heading }}"/><w:b/><w:color w:val="{{ c.accent }}"/></w:rPr>
</w:lvl></w:abstractNum>
{% endfor %}
<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
{% for number in numbered_lists %}
<w:num w:numId="{{ number }}"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>
{% endfor %}
</w:numbering>
