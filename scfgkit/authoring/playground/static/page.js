// The page: each change asks the server for the answers that it outdates.
import { showControls } from "./controls.js";
import { enableDivider } from "./divider.js";
import { choose, element, find } from "./dom.js";
import { download, showKinds } from "./download.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { Files } from "./files.js";
import * as panels from "./panels.js";
import { answersTo, call } from "./requests.js";

const PANELS = ["samples", "sentence", "download", "figures"];
const PAUSE_MS = 10;
const SLOW_MS = 500;
const BARS = 200;

const opening = await call("opening").catch((error) => {
  find("#welcome").textContent = error.message;
  throw error;
});
const draft = new Draft(opening.folder, opening.file, opening.isNamed);
const { state } = draft;
const editor = new Editor(find("#editor"), state.text, () => {
  state.text = editor.text;
  draft.changed();
  textChanged();
});
const files = new Files(draft, editor, opening, (isAnother) => {
  if (isAnother) {
    Object.assign(state, { params: {}, relax: [] });
    if (!state.wordsWereTyped) setWords("");
    find("#help").open = false;
  }
  textChanged();
});

const outdated = new Set();
const mostBars = { sentence: BARS, figures: BARS };
let revision, timer;
let asking = new AbortController();

function question(wanted) {
  const { name, text, params, relax } = state;
  return { name, text, params, relax, revision, panels: wanted };
}

const toDownload = () => ({ kind: state.kind, number: state.number === "" ? null : Number(state.number), seed: state.seed });

function showStatus(text, button) {
  find("#status").textContent = text;
  for (const id of ["cancel", "retry"]) find(`#${id}`).hidden = id !== button;
}

function markStale() {
  for (const panel of outdated) find(`#${panel}`)?.classList.add("stale");
}

function showProblems(problems) {
  const list = find("#problems");
  const height = list.offsetHeight;
  list.replaceChildren(...problems.map((problem) => panels.problem(problem, editor, { params: state.params, reset })));
  if (list.offsetHeight > height) editor.revealCursor();
}

function reset(controls) {
  for (const name of controls) delete state.params[name];
  state.relax = state.relax.filter((name) => !controls.includes(name));
  grammarChanged();
}

let scrolled; // how far each list of bars was, when more were asked for

function showPanel({ panel, answer, command, error }) {
  const section = find(`#${panel}`);
  const hadFocus = section.querySelector(".answer").contains(document.activeElement);
  const lists = () => [...section.querySelectorAll(".bars")];
  const showMore = () => {
    scrolled = lists().map((list) => list.scrollTop);
    mostBars[panel] *= 5;
    refresh(panel);
  };
  let parts;
  if (error) parts = [element("p", { className: "error" }, error)];
  else if (panel === "download") parts = showKinds(answer, state.kind);
  else parts = panels[panel](answer, { pickSample, pickWord, showMore });
  section.querySelector(".answer").replaceChildren(...parts.filter(Boolean));
  section.querySelector(".command").textContent = command ?? "";
  section.classList.remove("stale", "overtaken");
  if (hadFocus) (section.querySelector(".answer button") ?? section.querySelector("input, button"))?.focus();
  if (scrolled) lists().forEach((list, at) => (list.scrollTop = scrolled[at]));
  scrolled = null;
  find("#answers").hidden = false;
  find("#welcome").hidden = true;
}

function showAnalysis({ tokens, problems, controls, includes }) {
  editor.show(tokens, problems);
  showProblems(problems);
  showControls(controls, problems.flatMap((problem) => problem.controls), state, grammarChanged);
  if (find("#includes").dataset.shown !== (find("#includes").dataset.shown = JSON.stringify(includes))) {
    find("#includes").replaceChildren(...panels.includes(includes, files));
  }
  if (controls.length) find("#answers").hidden = false;
  find("#welcome").hidden = !find("#answers").hidden;
}

async function ask() {
  const { signal } = (asking = new AbortController());
  const slow = setTimeout(() => {
    if (signal.aborted) return;
    markStale();
    showStatus("Working…", "cancel");
  }, SLOW_MS);
  const options = {
    analysis: {},
    samples: { seed: state.seed },
    sentence: { words: state.words, most: mostBars.sentence, memory: state.memory && `${state.memory}=${state.amounts[state.memory]}` },
    download: toDownload(),
    figures: { most: mostBars.figures },
  };
  const wanted = Object.fromEntries(Object.entries(options).filter(([panel]) => outdated.has(panel)));
  let analysed; // compiling seldom adds to what reading found
  try {
    for await (const message of answersTo(question(wanted), signal)) {
      if (!message.panel) throw new Error(message.error);
      if (message.panel !== "analysis") showPanel(message);
      else if (analysed !== (analysed = JSON.stringify(message.answer))) showAnalysis(message.answer);
      if (!message.isPartial) outdated.delete(message.panel);
    }
    showStatus("");
  } catch (error) {
    if (signal.aborted) return;
    showProblems([{ severity: "error", text: error.message }]);
    outdated.add("analysis");
    showStatus("", "retry");
  } finally {
    clearTimeout(slow);
  }
  markStale();
}

function refresh(...changed) {
  for (const panel of changed) outdated.add(panel);
  files.show();
  asking.abort();
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE_MS);
}

function grammarChanged() {
  revision = String(Math.random());
  refresh("analysis", ...PANELS);
}

function textChanged() {
  // Their places are in the text as it was.
  for (const fix of document.querySelectorAll("#problems .fix")) fix.disabled = true;
  grammarChanged();
}

function setWords(words, wereTyped = false) {
  if (find("#words").value !== words) find("#words").value = words;
  Object.assign(state, { words, wordsWereTyped: wereTyped });
  mostBars.sentence = BARS;
  find("#sentence").classList.add("overtaken");
  refresh("sentence");
}

// A bar goes on from the words that it was drawn for, so it does nothing once they have changed.
function pickWord(drawnFor, words) {
  if (drawnFor === state.words) setWords(`${words.join(" ")} `, state.wordsWereTyped);
}

async function pickSample(sentence) {
  const words = `${sentence} `;
  const losesTyping = state.wordsWereTyped && !words.startsWith(state.words.trim());
  if (losesTyping && (await choose("Replace the sentence that you typed?", "Replace it", "Cancel")) === "Cancel") return;
  setWords(words);
}

function setSeed(seed) {
  state.seed = seed;
  refresh("samples", "download");
}

function showMemory() {
  const isWindow = state.memory === "window";
  find("#memory").value = state.memory;
  Object.assign(find("#amount"), { hidden: !state.memory, value: state.amounts[state.memory] ?? "" });
  Object.assign(find("#amount"), isWindow ? { step: 1, max: 200, ariaLabel: "Words kept" } : { step: 0.05, max: 1, ariaLabel: "Rate of loss" });
}

find("#cancel").onclick = () => {
  asking.abort();
  showStatus("Cancelled", "retry");
  find("#retry").focus();
};
find("#retry").onclick = () => refresh();
find("#seed").value = state.seed;
find("#seed").oninput = ({ target }) => setSeed(Number(target.value));
find("#more").onclick = () => setSeed((find("#seed").value = Math.max(0, Math.floor(state.seed) + 1)));
find("#words").value = state.words;
find("#words").oninput = ({ target }) => setWords(target.value, true);
find("#back").onclick = () => setWords(state.words.trimEnd().replace(/\S+$/, ""), state.wordsWereTyped);
find("#clear").onclick = () => setWords("");
showMemory();
find("#memory").onchange = ({ target }) => {
  state.memory = target.value;
  showMemory();
  refresh("sentence");
};
find("#amount").oninput = ({ target }) => {
  if (target.value === "") return;
  state.amounts[state.memory] = target.value;
  refresh("sentence");
};
find("#number").value = state.number;
find("#number").oninput = find("#kind").onchange = () => {
  Object.assign(state, { number: find("#number").value, kind: find("#kind").value || state.kind });
  refresh("download");
};
find("#fetch").onclick = () => {
  grammarChanged(); // so that tables and includes are read again
  download(question({ file: toDownload() }));
};
find("#help").open = !state.text;
enableDivider();

addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  files.save();
});
// The file, a table or an included file may have been edited in another window.
addEventListener("focus", () => {
  files.compareWithDisk();
  if (find("#retry").hidden && find("#cancel").hidden) grammarChanged();
});
addEventListener("beforeunload", (event) => draft.isEdited && !draft.isKept && event.preventDefault());

editor.view.focus();
grammarChanged();
files.compareWithDisk();
