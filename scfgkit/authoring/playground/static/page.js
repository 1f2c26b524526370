// The page: each change asks the server for the answers that it outdates.
import { showControls } from "./controls.js";
import { choose, element, find } from "./dom.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import * as panels from "./panels.js";
import { answersTo, call } from "./requests.js";

const PANELS = ["samples", "sentence", "download", "figures"];
const PAUSE_MS = 10;
const SLOW_MS = 500;

const { file, folder, isNamed, starters } = await call("opening").catch((error) => {
  find("#welcome").textContent = error.message;
  throw error;
});
const draft = new Draft(folder, file, isNamed);
const { state } = draft;
const editor = new Editor(find("#editor"), state.text, () => {
  const isEdit = state.text !== editor.text;
  state.text = editor.text;
  if (isEdit) showSaved(true);
  // Their places are in the text as it was.
  for (const mend of document.querySelectorAll("#problems button:not(.plain)")) mend.disabled = true;
  grammarChanged();
});

const outdated = new Set();
let revision, timer;
let isKept = true;
let differsFromDisk = false;
let asking = new AbortController();
let downloading = new AbortController();

function question(wanted) {
  const { name, text, params, relax } = state;
  return { name, text, params, relax, revision, panels: wanted };
}

const toDownload = () => ({ kind: find("#kind").value, number: Number(find("#number").value), seed: state.seed });

function showSaved(isEdit = false) {
  isKept = draft.keep(isEdit) && (isEdit || isKept);
  const isSaved = draft.digest && !draft.isEdited && !differsFromDisk;
  const why = !isKept ? ", and too large to survive a reload" : differsFromDisk ? ", and changed on disk" : "";
  find("#saved").textContent = isSaved ? "Saved" : `Not saved${why}`;
  find("#answers").classList.toggle("unsaved", !isSaved);
  document.title = `${isSaved ? "" : "• "}${state.name} – scfgkit`;
}

// With no edits to lose, the page follows the file.
async function compareWithDisk() {
  const { name, digest } = state;
  const onDisk = draft.digest && (await call("read", { name }).catch(() => null));
  if (!onDisk || name !== state.name || digest !== state.digest) return;
  differsFromDisk = onDisk.digest !== digest;
  if (differsFromDisk && onDisk.digest && !draft.isEdited) open(onDisk);
  showSaved();
}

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
  list.replaceChildren(...problems.map((problem) => panels.problem(problem, editor)));
  if (list.offsetHeight > height) editor.revealCursor();
}

function showPanel({ panel, answer, command, error }) {
  const section = find(`#${panel}`);
  const hadFocus = section.querySelector(".answer").contains(document.activeElement);
  let parts = [];
  if (error) parts = [element("p", { className: "error" }, error)];
  else if (panel === "download") showKinds(answer);
  else parts = panels[panel](answer, { setWords });
  section.querySelector(".answer").replaceChildren(...parts.filter(Boolean));
  section.querySelector(".command").textContent = command ?? "";
  section.classList.remove("stale");
  if (hadFocus) (section.querySelector(".answer button") ?? section.querySelector("input, button"))?.focus();
  find("#answers").hidden = false;
  find("#welcome").hidden = true;
}

function showKinds({ kinds, kind }) {
  find("#kind").replaceChildren(...Object.entries(kinds).map(([value, text]) => element("option", { value }, text)));
  find("#kind").value = kind;
}

function showAnalysis({ tokens, problems, controls }) {
  editor.show(tokens, problems);
  const changed = controls.filter(({ name, kind }) => kind !== "constraint" && Object.hasOwn(state.params, name));
  const isBroken = problems.some(({ severity }) => severity === "error");
  const reminder = ({ name }) => ({ severity: "hint", text: `A control sets ${name} to ${state.params[name]}.` });
  showProblems([...problems, ...(isBroken ? changed.map(reminder) : [])]);
  showControls(controls, state, grammarChanged);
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
  const options = { analysis: {}, samples: { seed: state.seed }, sentence: { words: state.words }, download: toDownload(), figures: {} };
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
  showSaved();
  asking.abort();
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE_MS);
}

function grammarChanged() {
  revision = String(Math.random());
  refresh("analysis", ...PANELS);
}

function setWords(words) {
  find("#words").value = state.words = words;
  refresh("sentence");
}

function open(opened) {
  draft.open(opened);
  differsFromDisk = false;
  find("#name").value = state.name;
  editor.text = opened.text;
  grammarChanged();
}

async function save(overwrite = false) {
  const { name, text } = state;
  try {
    const { digest } = await call("save", { name, text, digest: draft.digest, overwrite });
    Object.assign(state, { saved: text, savedAs: name, digest });
    differsFromDisk = false;
    showSaved(true);
  } catch (error) {
    if (!error.isConflict) return choose(`Not saved: ${error.message}`, "Close");
    const answer = await choose(error.message, "Overwrite it", "Load it instead", "Cancel");
    if (answer === "Overwrite it") await save(true);
    if (answer !== "Load it instead") return;
    await call("read", { name }).then(open, ({ message }) => choose(message, "Close"));
    showSaved(true);
  }
}

async function download() {
  downloading.abort();
  grammarChanged();
  const { signal } = (downloading = new AbortController());
  const say = (...parts) => find("#download .answer").replaceChildren(...parts);
  say("Working… ", element("button", { onclick: () => (downloading.abort(), say()) }, "Cancel"));
  try {
    for await (const { answer, error } of answersTo(question({ file: toDownload() }), signal)) {
      if (error) throw new Error(error);
      const href = URL.createObjectURL(new Blob([answer.text], { type: "application/octet-stream" }));
      element("a", { href, download: answer.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      return say(`Downloaded ${answer.name}`);
    }
    throw new Error("Mend the grammar's errors first.");
  } catch (error) {
    if (!signal.aborted) say(element("p", { className: "error" }, error.message));
  }
}

find("#starters").append(...Object.keys(starters).map((name) => element("option", {}, name)));
find("#starters").onchange = ({ target }) => (find("#start").disabled = !target.value);
find("#start").onclick = async () => {
  if (draft.isEdited && (await choose("Your text is not saved.", "Replace it", "Cancel")) === "Cancel") return;
  Object.assign(state, { params: {}, relax: [] });
  setWords("");
  open(starters[find("#starters").value]);
  find("#help").open = false;
};
find("#name").value = state.name;
find("#name").onchange = ({ target }) => {
  const name = target.value.trim();
  target.value = state.name = name.endsWith(".grammar") ? name : `${name}.grammar`;
  differsFromDisk = false;
  showSaved(draft.isEdited);
  grammarChanged();
};
find("#save").onclick = () => save();
find("#cancel").onclick = () => {
  asking.abort();
  showStatus("Cancelled", "retry");
  find("#retry").focus();
};
find("#retry").onclick = () => refresh();
find("#more").onclick = () => {
  state.seed += 1;
  grammarChanged();
};
find("#words").value = state.words;
find("#words").oninput = ({ target }) => {
  state.words = target.value;
  refresh("sentence");
};
find("#back").onclick = () => setWords(state.words.trim().split(/\s+/).slice(0, -1).join(" "));
find("#clear").onclick = () => setWords("");
find("#number").oninput = find("#kind").onchange = () => refresh("download");
find("#fetch").onclick = download;
find("#help").open = !state.text;

addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (document.activeElement === find("#name")) find("#save").focus(); // which takes in a name just typed
  save();
});
// The file, a table or an included file may have been edited in another window.
addEventListener("focus", () => {
  compareWithDisk();
  if (find("#retry").hidden && find("#cancel").hidden) grammarChanged();
});
addEventListener("beforeunload", (event) => draft.isEdited && !isKept && event.preventDefault());

editor.view.focus();
grammarChanged();
compareWithDisk();
