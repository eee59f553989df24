{% macro letters(size, face, colour="tx1", bold=0) %}
<a:defRPr sz="{{ size * 100 }}" b="{{ bold }}"><a:solidFill><a:schemeClr val="{{ colour }}"/></a:solidFill><a:latin typeface="+{{ face }}-lt"/><a:ea typeface="+{{ face }}-ea"/><a:cs typeface="+{{ face }}-cs"/></a:defRPr>
{% endmacro %}
<parts {{ namespaces | safe }}>
<a:clrScheme name="Footnote">
{% for slot, name in dict(dk1="ink", lt1="paper", dk2="muted", lt2="tint", accent1="accent", accent2="caution", accent3="expected", accent4="tension", accent5="contradicts", accent6="rule", hlink="accent", folHlink="accent").items() %}
<a:{{ slot }}><a:srgbClr val="{{ c[name] }}"/></a:{{ slot }}>
{% endfor %}
</a:clrScheme>
<a:fontScheme name="Footnote">
{% for tag, name in (("majorFont", font.heading), ("minorFont", font.body)) %}
<a:{{ tag }}><a:latin typeface="{{ name }}"/><a:ea typeface=""/><a:cs typeface=""/>
{% for script, face in dict(Hans="Microsoft YaHei", Hant="Microsoft JhengHei", Jpan="Yu Gothic", Hang="Malgun Gothic", Arab="Arial", Hebr="Arial").items() %}
<a:font script="{{ script }}" typeface="{{ face }}"/>
{% endfor %}
</a:{{ tag }}>
{% endfor %}
</a:fontScheme>
<p:txStyles>
<p:titleStyle><a:lvl1pPr algn="l">{{ letters(26, "mj", "accent1", 1) }}</a:lvl1pPr></p:titleStyle>
<p:bodyStyle><a:lvl1pPr marL="304800" indent="-304800" algn="l"><a:buClr><a:schemeClr val="accent1"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="•"/>{{ letters(20, "mn") }}</a:lvl1pPr></p:bodyStyle>
<p:otherStyle><a:lvl1pPr>{{ letters(16, "mn") }}</a:lvl1pPr></p:otherStyle>
</p:txStyles>
<p:sp><p:nvSpPr><p:cNvPr id="901" name="Cover band"/><p:cNvSpPr/><p:nvPr userDrawn="1"/></p:nvSpPr>
<p:spPr><a:xfrm><a:off x="0" y="{{ 90 * 12700 }}"/><a:ext cx="{{ 960 * 12700 }}" cy="{{ 290 * 12700 }}"/></a:xfrm>
<a:prstGeom prst="rect"><a:avLst/></a:prstGeom><a:solidFill><a:schemeClr val="accent1"/></a:solidFill></p:spPr></p:sp>
</parts>
