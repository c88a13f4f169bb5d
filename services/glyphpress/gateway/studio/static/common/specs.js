// The service's limits and lists.

export const { limits, charsets, ascii, slots } = await (await fetch("specs.json")).json();

const LABELS = {
  ascii: "ASCII",
  "hangul-2350": "Common Hangul",
  hangul: "All Hangul",
  gb2312: "Simplified Chinese",
  big5: "Traditional Chinese",
  jis: "Japanese",
};

export const charsetLabel = (name) => LABELS[name] ?? name[0].toUpperCase() + name.slice(1);
