// Keeping the answer in step with the comment, through whatever befalls the server.

const [comment, token, guard, trouble, results] =
  ["comment", "token", "guard", "trouble", "results"].map(id => document.getElementById(id));
const SLOW_MS = 3000, GIVE_UP_MS = 30000, RETRY_MS = 2000;
const REFUSED = "This token was refused.";

// The server's own answer to this comment or token, which asking again would not change.
class Refusal extends Error {}

async function ask(route, signal, body) {
  // A header cannot carry other letters, and no server's token has them.
  if (!/^[ -~]*$/.test(token.value)) throw new Refusal(REFUSED);
  const headers = { "Content-Type": "application/json", ...token.value && { Authorization: `Bearer ${token.value}` } };
  const response = await fetch(route, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal })
    .catch(() => { throw new Error(signal.aborted ? "The server does not answer." : "The server is away."); });
  if (response.status === 401) {
    guard.hidden = false;
    throw new Refusal(headers.Authorization ? REFUSED : "Give this server's token above.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (answer?.detail && response.status < 500 && response.status !== 408) throw new Refusal(`No answer: ${answer.detail}.`);
  throw new Error(`The server could not answer (status ${response.status}).`);
}

let tags = [];
async function sections(text, signal) {
  const { tasks = {}, language, words } = await ask("predict", signal, { text, explain: true });
  if (words?.some(word => !tags.includes(word.tag))) ({ tags } = await ask("model", signal));
  const parts = Object.entries(tasks).map(task => taskSection(text, ...task));
  return words ? [...parts, languageSection(text, language, words, tags)] : parts;
}

const hasText = () => /[^\s\p{Cf}]/u.test(comment.value);

function show(parts, message = "") {
  results.replaceChildren(...parts);
  results.classList.remove("stale");
  trouble.textContent = message;
}

// One request at a time, and another if the typing went on meanwhile.
let request = null, retry;
async function update() {
  clearTimeout(retry);
  if (!hasText()) return show([]);
  results.classList.add("stale");
  if (request) return;
  request = new AbortController();
  const [text, secret] = [comment.value, token.value];
  const timers = [
    setTimeout(() => { if (hasText()) trouble.textContent = "Waiting for the server…"; }, SLOW_MS),
    setTimeout(() => request.abort(), GIVE_UP_MS),
  ];
  try {
    show(await sections(text, request.signal));
  } catch (error) {
    if (error instanceof Refusal) {
      show([], error.message);
    } else {
      trouble.textContent = `${error.message} Trying again; your comment is kept.`;
      retry = setTimeout(update, RETRY_MS);
    }
  }
  timers.forEach(clearTimeout);
  request = null;
  if (text !== comment.value || secret !== token.value) update();
}

// The comment outlives a reload, in this tab alone. A browser may forbid storage, so it comes last.
addEventListener("input", update);
addEventListener("input", () => sessionStorage.setItem("comment", comment.value));
comment.value = sessionStorage.getItem("comment") ?? "";
update();
