// What to set, and what to ask for, in each script.

const SCRIPTS = [
  {
    letters: /\p{sc=Hangul}/u,
    sets: ["hangul-2350", "hangul"],
    word: "봄날의 글꼴",
    text: "바람이 잔 아침, 강둑에 꽃이 핀다",
    first: "한글봄길새꽃흙왜",
  },
  {
    letters: /[\p{sc=Hira}\p{sc=Kana}]/u,
    sets: ["jis", "kana"],
    word: "春のかたち",
    text: "風のない朝、川べりにスミレが咲く",
    first: "あのをアネ永風道",
  },
  {
    letters: /\p{sc=Han}/u,
    sets: ["gb2312", "big5"],
    word: "山高水永",
    text: "清晨山色如洗，江上白云自在",
    first: "永国我道林心的家",
  },
  {
    letters: /\p{sc=Cyrl}/u,
    sets: ["cyrillic"],
    word: "Живой шрифт",
    text: "Утром южный ветер будит рощу",
    first: "НОДЖабяф",
  },
  {
    letters: /\p{sc=Grek}/u,
    sets: ["greek"],
    word: "Γράμματα",
    text: "Το πρωί ο άνεμος ξυπνά τη θάλασσα",
    first: "ΗΟΩΣαβγξ",
  },
];
const LATIN = {
  sets: ["latin"],
  word: "Hamburg Quiz",
  text: "Five jugs of black ink by the quay",
  first: "HOAgenas",
};

export const scriptOf = (text) => SCRIPTS.find(({ letters }) => letters.test(text)) ?? LATIN;

/** A line for each script of some character sets. */
export function proofText(charsets) {
  const found = [LATIN, ...SCRIPTS].filter(({ sets }) =>
    sets.some((set) => charsets.includes(set)),
  );
  return (found.length ? found : [LATIN])
    .slice(0, 2)
    .map(({ text }) => text)
    .join("\n");
}
