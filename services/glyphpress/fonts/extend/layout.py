"""Script records and kerning for new glyphs. The font's own lookups are never edited."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables import _k_e_r_n, otTables

from glyphpress.fonts.kerning import Kerning, feature_code, script_tags

_LEGACY_PAIRS = 10_920  # what one subtable of a kern table holds


def _add_scripts(table: Any, tags: Collection[str]) -> None:
    """A new script starts with the features that it fell back to before."""
    records = table.ScriptList.ScriptRecord if table.ScriptList else []
    scripts = {record.ScriptTag: record.Script for record in records}
    if not (fallback := scripts.get("DFLT") or scripts.get("latn")) or not fallback.DefaultLangSys:
        return
    for tag in set(tags) - set(scripts):
        record = otTables.ScriptRecord()
        record.ScriptTag, record.Script = tag, otTables.Script()
        record.Script.DefaultLangSys = copy.deepcopy(fallback.DefaultLangSys)
        record.Script.LangSysRecord = []
        records.append(record)
    records.sort(key=lambda record: record.ScriptTag)


def _add_legacy_pairs(font: TTFont, kerning: Kerning, names: Mapping[str, str]) -> None:
    if "kern" not in font:
        font["kern"] = newTable("kern")
        font["kern"].version, font["kern"].kernTables = 0, []
    tables = font["kern"].kernTables
    if not tables or tables[0].format != 0:
        tables.insert(0, table := _k_e_r_n.KernTable_format_0(apple=font["kern"].version == 1))
        table.coverage, table.tupleIndex, table.kernTable = int(not table.apple), 0, {}
    pairs = sorted(kerning.expanded(), key=lambda pair: -abs(pair[2]))
    room = max(_LEGACY_PAIRS - len(tables[0].kernTable), 0)
    tables[0].kernTable.update({(names[a], names[b]): value for a, b, value in pairs[:room]})


def add_layout(
    font: TTFont, new: Collection[str], kerning: Kerning, names: Mapping[str, str]
) -> None:
    """`new` are the added characters, and `names` has the glyph of every character."""
    for tag in ("GSUB", "GPOS"):
        if tag in font:
            _add_scripts(font[tag].table, script_tags(new))
    if "GDEF" in font and font["GDEF"].table.GlyphClassDef:
        font["GDEF"].table.GlyphClassDef.classDefs.update({names[char]: 1 for char in new})
    if not kerning.pairs:
        return
    gpos = font["GPOS"].table if "GPOS" in font else None
    records = gpos.FeatureList.FeatureRecord if gpos and gpos.FeatureList else []
    features = [record.Feature for record in records if record.FeatureTag == "kern"]
    # A new GPOS would switch off a kern table, and the shaper's own placing of combining marks.
    if not features and (gpos or "kern" in font or "glyf" in font):
        _add_legacy_pairs(font, kerning, names)
        return
    scratch = TTFont()
    scratch.setGlyphOrder(font.getGlyphOrder())
    addOpenTypeFeaturesFromString(scratch, feature_code(kerning, names), tables=["GPOS"])
    if not gpos:
        font["GPOS"] = scratch["GPOS"]
        return
    gpos.LookupList.Lookup.append(scratch["GPOS"].table.LookupList.Lookup[0])
    for feature in {id(feature): feature for feature in features}.values():
        feature.LookupListIndex.append(len(gpos.LookupList.Lookup) - 1)
