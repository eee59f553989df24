<w:ftr {{ namespaces | safe }}>
<w:p><w:pPr><w:pStyle w:val="Footer"/><w:tabs><w:tab w:val="right" w:pos="{{ width }}"/></w:tabs></w:pPr>
<w:r><w:t>{{ layout.byline }}</w:t><w:tab/></w:r><w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p>
</w:ftr>
