// From the server's answer to elements.

const REVIEW = {
  doubtful: "Near the threshold: send it for review.",
  unknown: "The model cannot read this text, or a word in it is masked or garbled, so its answer is a guess.",
};
const SET_BY = {
  threshold: "that was set with khichdi threshold",
  training: "that training chose for the best F1",
};

const percent = share => `${(100 * share).toFixed(1)}%`;
const caption = text => element("p", { className: "caption" }, text);

// Strings become text nodes, so nothing that a user types is ever parsed as HTML.
function element(tag, { style, ...properties }, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

// A long name breaks after an underscore, and not in mid-word.
function breakable(name) {
  return name.split(/(?<=_)/).flatMap(part => [part, element("wbr", {})]);
}

// The server counts code points, and JavaScript's strings count UTF-16 units.
function marked(text, spans, wrap) {
  const characters = Array.from(text), shown = element("p", { className: "comment", dir: "auto" });
  let at = 0;
  for (const span of [...spans].sort((one, other) => one.start - other.start || other.weight - one.weight)) {
    if (span.start < at) continue;
    shown.append(characters.slice(at, span.start).join(""), wrap(span));
    at = span.end;
  }
  shown.append(characters.slice(at).join(""));
  return shown;
}

const answersOf = verdict => (verdict.labels ?? [verdict.label]).map(String);
const isIgnored = reason => reason.rule && !reason.weight;

// Why the answer is not what the bars suggest, if it is not.
function why(verdict) {
  const { probabilities, labels, reasons, cut_offs } = verdict, answers = answersOf(verdict);
  const rules = new Set(reasons.filter(reason => reason.rule && !isIgnored(reason)).map(reason => reason.rule));
  const sentences = [...rules].map(rule => `A rule decided this: ${rule}.`);
  const highest = Math.max(...Object.values(probabilities));
  for (const { label, probability, set_by } of cut_offs) {
    const own = probabilities[label], isGiven = answers.includes(label);
    if (isGiven === (labels ? own >= 0.5 : own === highest)) continue;
    const outcome = isGiven ? "is given" : "is not given", side = isGiven ? "reaches" : "is under";
    sentences.push(`${label} ${outcome}, as ${percent(own)} ${side} the cut-off of ${percent(probability)} ${SET_BY[set_by]}.`);
  }
  return sentences.join(" ");
}

function classRow(verdict, label, share) {
  const cutOffs = verdict.cut_offs.filter(each => each.label === label).map(({ probability }) =>
    element("div", { className: "cut-off", title: `cut-off ${percent(probability)}`, style: { left: percent(probability) } }));
  return element("div", { className: answersOf(verdict).includes(label) ? "class answer" : "class" },
    element("span", {}, ...breakable(label)),
    element("span", {}, percent(share)),
    element("div", { className: "track" }, element("div", { className: "bar", style: { width: percent(share) } }), ...cutOffs));
}

function reasonParts(text, verdict) {
  const { reasons } = verdict, heaviest = Math.max(...reasons.map(reason => reason.weight));
  const highlighted = reason => element("mark", {
    title: reason.rule ? `rule: ${reason.rule}` : `weight ${reason.weight} for ${reason.label ?? verdict.label}`,
    ...isIgnored(reason)
      ? { className: "ignored" }
      : { style: { background: `rgb(255 170 0 / ${0.12 + 0.6 * reason.weight / heaviest})` } },
  }, reason.word);
  const meaning = reasons.every(isIgnored)
    ? "No single word drove the answer."
    : "Highlighted words drove the answer: the darker, the more.";
  return [marked(text, reasons, highlighted), caption(meaning + (reasons.some(isIgnored) ? " A rule ignores the struck words." : ""))];
}

function taskSection(text, name, verdict) {
  const ranked = Object.entries(verdict.probabilities).sort((one, other) => other[1] - one[1]), cause = why(verdict);
  return element("section", {},
    element("h2", {}, ...breakable(`${name}: ${answersOf(verdict).join(", ") || verdict.label}`)),
    ...verdict.review ? [element("p", { className: "warning" }, REVIEW[verdict.review])] : [],
    ...cause ? [element("p", { className: "why" }, ...breakable(cause))] : [],
    ...ranked.map(each => classRow(verdict, ...each)),
    ...verdict.cut_offs.length ? [caption("A black tick is the cut-off from which its class is given.")] : [],
    ...reasonParts(text, verdict));
}

// A tag's colour goes by its place among all the model's tags, so it is the same in every comment.
function languageSection(text, language, words, tags) {
  const tagged = ({ word, tag, confidence }) => element("span", { className: "tagged", title: `confidence ${confidence}` },
    element("mark", { style: { background: `hsl(${200 + 137 * tags.indexOf(tag)} 70% 86%)` } }, word),
    element("small", {}, String(tag)));
  return element("section", {},
    element("h2", {}, "Languages"),
    marked(text, words, tagged),
    caption(`The main language is ${language}. Each word's tag is under it, and each tag has one colour.`));
}
