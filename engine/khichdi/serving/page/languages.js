// Each word above its language. LANGUAGE_NAMES comes from the server's table of scripts.

const COLOURS = [
  "#a8ccff", "#ffb866", "#7ad67f", "#ffb0d8", "#fff27a", "#b48cf2",
  "#80f5f0", "#f57a70", "#d8f7c4", "#c2a283", "#45b3b0", "#b5b532",
];
const NO_LANGUAGE = "other", NO_LANGUAGE_COLOUR = "#dcdcdc";
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Thaana}]/u;

// By its first letter. A number or an emoji has none, and follows its neighbours.
function directionOf(text) {
  const [letter] = text.match(/\p{L}/u) ?? [];
  if (!letter) return "";
  return RIGHT_TO_LEFT.test(letter) ? "rtl" : "ltr";
}

// Hindi and Urdu share one tag, and only their scripts tell them apart.
function languageName(tag, text) {
  const name = LANGUAGE_NAMES.get(String(tag).toLowerCase()) ?? String(tag);
  return name === "Hindi" && directionOf(text) === "rtl" ? "Urdu" : name;
}

// A colour goes by its tag's place, so it is the same in every comment. A script that training lacked brings a further tag.
const furtherTags = new Set();
function colourOf(tag, modelTags) {
  if (tag === NO_LANGUAGE) return NO_LANGUAGE_COLOUR;
  if (!modelTags.includes(tag)) furtherTags.add(tag);
  const tags = [...modelTags, ...furtherTags].filter(known => known !== NO_LANGUAGE);
  return COLOURS[tags.indexOf(tag) % COLOURS.length];
}

function taggedWord({ word, tag, confidence }, modelTags) {
  const box = element("span", { className: "tagged", title: `tag ${tag}, confidence ${confidence}` },
    element("mark", { dir: "auto", style: { background: colourOf(tag, modelTags) } }, word),
    element("small", {}, languageName(tag, word)));
  return element("span", { className: directionOf(word) }, box);
}

function languageSection(text, language, words, modelTags) {
  const line = marked(text, words, word => taggedWord(word, modelTags));
  line.dir = directionOf(text) || "ltr";
  return element("section", {},
    element("h2", {}, "Languages"),
    line,
    caption(`The main language is ${languageName(language, text)}. Each language has one colour.`));
}
