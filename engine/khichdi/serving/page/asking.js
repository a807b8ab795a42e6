// Keeping the answer in step with the comment and the model, through whatever befalls the server.

const [comment, token, guard, trouble, results] =
  ["comment", "token", "guard", "trouble", "results"].map(id => document.getElementById(id));
const SLOW_MS = 3000, GIVE_UP_MS = 30000, FOLLOW_MS = 2000;
const NO_TOKEN = "Give this server's token above.";
const WRONG_TOKEN = "This token was refused. Give the one that the server was started with, in KHICHDI_TOKEN or --token.";
const BLANKS = /[\s\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;  // pasting often brings invisible ones along

// The server's own answer to this comment or token, as against a failure to give one.
class Refusal extends Error {}

async function ask(route, signal, body) {
  const secret = token.value.replace(BLANKS, "");
  // A header cannot carry other letters, and no server's token has them.
  if (!/^[!-~]*$/.test(secret)) throw new Refusal(WRONG_TOKEN);
  const headers = { "Content-Type": "application/json", ...secret && { Authorization: `Bearer ${secret}` } };
  const response = await fetch(route, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal })
    .catch(() => { throw new Error(signal.aborted ? "The server does not answer." : "The server is away."); });
  if (response.status === 401) {
    guard.hidden = false;
    throw new Refusal(secret ? WRONG_TOKEN : NO_TOKEN);
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (answer?.detail && response.status < 500 && response.status !== 408) throw new Refusal(`No answer: ${answer.detail}.`);
  throw new Error(`The server could not answer (status ${response.status}).`);
}

async function sections(text, model, signal) {
  const body = { text, explain: true, mask: Boolean(model.harmful) };
  const { tasks = {}, masked = text, language, words } = await ask("predict", signal, body);
  return [
    ...Object.entries(tasks).map(([name, verdict]) => taskSection(text, name, verdict)),
    ...masked === text ? [] : [maskedSection(masked)],
    ...words ? [languageSection(text, language, words, model.tags)] : [],
  ];
}

const hasText = () => comment.value.replace(BLANKS, "") !== "";

// The comment and the model that the results are for.
let shownQuestion = null;

function clear(message = "") {
  shownQuestion = null;
  results.replaceChildren();
  trouble.textContent = message;
}

function warn(message) {
  results.classList.add("stale");
  trouble.textContent = message;
}

// The comment is scored again only if it or the model has changed, so a selection or a screen reader is left alone.
async function showAnswer(text, signal) {
  const model = await ask("model", signal);
  const question = JSON.stringify([text, model]);
  if (question !== shownQuestion) {
    results.classList.add("stale");
    results.replaceChildren(...await sections(text, model, signal));
    shownQuestion = question;
  }
  results.classList.remove("stale");
  trouble.textContent = "";
}

// One request at a time. The next follows at once if the typing went on meanwhile, and else after a pause.
let request = null, nextUpdate;
async function update() {
  clearTimeout(nextUpdate);
  if (!hasText()) return clear();
  if (request) return;
  request = new AbortController();
  const [text, secret] = [comment.value, token.value];
  const timers = [
    setTimeout(() => { if (hasText()) warn("Waiting for the server…"); }, SLOW_MS),
    setTimeout(() => request.abort(), GIVE_UP_MS),
  ];
  try {
    await showAnswer(text, request.signal);
  } catch (error) {
    if (error instanceof Refusal) clear(error.message);
    else warn(`${error.message} Trying again; your comment is kept.`);
  }
  timers.forEach(clearTimeout);
  request = null;
  const hasChanged = text !== comment.value || secret !== token.value;
  if (hasChanged) update();
  else nextUpdate = setTimeout(update, FOLLOW_MS);
}

addEventListener("input", () => results.classList.add("stale"));
addEventListener("input", update);

// The comment outlives a reload, in this tab alone. A browser may forbid storage, so it comes last.
addEventListener("input", () => sessionStorage.setItem("comment", comment.value));
comment.value = sessionStorage.getItem("comment") ?? "";
update();
