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

function marked(text, spans, wrap) {
  const shown = element("p", { className: "comment", dir: "auto" });
  let at = 0;
  for (const span of [...spans].sort((one, other) => one.start - other.start || other.weight - one.weight)) {
    if (span.start_utf16 < at) continue;
    shown.append(text.slice(at, span.start_utf16), wrap(span));
    at = span.end_utf16;
  }
  shown.append(text.slice(at));
  return shown;
}

// As a key of the probabilities. JavaScript writes the label 1.0 as "1", and its key is "1.0".
function nameOf(label, { probabilities }) {
  return Object.keys(probabilities).find(name => Number(name) === label) ?? String(label);
}

const answersOf = verdict => (verdict.labels ?? [verdict.label]).map(label => nameOf(label, verdict));
const isIgnored = reason => reason.rule && !reason.weight;

// Why the answer is not what the bars suggest, if it is not.
function why(verdict) {
  const { probabilities, labels, reasons, cut_offs } = verdict, answers = answersOf(verdict);
  const rules = new Set(reasons.filter(reason => reason.rule && !isIgnored(reason)).map(reason => reason.rule));
  const sentences = [...rules].map(rule => `A rule decided this: ${rule}.`);
  const highest = Math.max(...Object.values(probabilities));
  for (const { label, probability, set_by } of cut_offs) {
    const share = probabilities[label], isGiven = answers.includes(label);
    if (isGiven === (labels ? share >= 0.5 : share === highest)) continue;
    const outcome = isGiven ? "is given" : "is not given", side = isGiven ? "reaches" : "is under";
    sentences.push(`${label} ${outcome}, as ${percent(share)} ${side} the cut-off of ${percent(probability)} ${SET_BY[set_by]}.`);
  }
  return sentences.join(" ");
}

function classRow(verdict, label, share) {
  const cutOffs = verdict.cut_offs.filter(cutOff => cutOff.label === label).map(({ probability }) =>
    element("div", { className: "cut-off", title: `cut-off ${percent(probability)}`, style: { left: percent(probability) } }));
  return element("div", { className: answersOf(verdict).includes(label) ? "class answer" : "class" },
    element("span", {}, ...breakable(label)),
    element("span", {}, percent(share)),
    element("div", { className: "track" }, element("div", { className: "bar", style: { width: percent(share) } }), ...cutOffs));
}

function reasonParts(text, verdict) {
  const { reasons } = verdict, heaviest = Math.max(...reasons.map(reason => reason.weight));
  const highlighted = reason => element("mark", {
    title: reason.rule ? `rule: ${reason.rule}` : `weight ${reason.weight} for ${nameOf(reason.label ?? verdict.label, verdict)}`,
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
    ...ranked.map(([label, share]) => classRow(verdict, label, share)),
    ...verdict.cut_offs.length ? [caption("A black tick is the cut-off from which its class is given.")] : [],
    ...reasonParts(text, verdict));
}

function maskedSection(masked) {
  return element("section", {},
    element("h2", {}, "Masked"),
    element("p", { className: "comment masked", dir: "auto" }, masked),
    caption("The words that make the comment harmful are starred."));
}
