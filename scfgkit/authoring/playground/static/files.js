// Naming, saving and opening. No typed text is lost, or moved to another file, without a question.
import { choose, element, find } from "./dom.js";
import { call } from "./requests.js";

const NEEDS_A_NAME = "the file needs a name, such as pets.grammar";

const when = (time) => (time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "an earlier visit");

export class Files {
  #queue = Promise.resolve();
  #differsFromDisk = false;
  #isRestored;
  #names;
  #choices = new Map();

  // `onChange` is told whether it is another grammar, or the same one under a new name or with the disk's text.
  constructor(draft, editor, { names, starters }, onChange) {
    Object.assign(this, { draft, state: draft.state, editor, starters, onChange });
    this.#isRestored = draft.isEdited;
    this.#names = names;
    const name = find("#name");
    name.value = this.state.name;
    name.onchange = () => this.#takeName();
    name.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault(); // or the same key would answer a question that saving asks
      this.save();
    };
    find("#save").onclick = () => this.save();
    find("#grammars").onfocus = () => this.#list();
    find("#grammars").onchange = ({ target }) => (find("#open").disabled = !target.value);
    find("#open").onclick = () => this.#choices.get(find("#grammars").value)();
    find("#upload").onchange = ({ target }) => {
      const [file] = target.files;
      target.value = "";
      if (file) this.#open(() => copyOf(file));
    };
    find("#to-saved").onclick = () => this.openFile(this.state.savedAs);
    find("#dismiss").onclick = () => {
      this.#isRestored = false;
      this.show();
    };
    this.#list();
  }

  // One at a time, so that each finds the disk and the page as the one before left them.
  #inTurn(work, failure) {
    this.#queue = this.#queue.then(work).catch((error) => failure && choose(`${failure}: ${error.message}`, "Close"));
  }

  show() {
    const { draft, state } = this;
    draft.keepForReload();
    const isNameless = !find("#name").value.trim();
    const isSaved = draft.digest && !draft.isEdited && !this.#differsFromDisk && !isNameless;
    const why = [
      isNameless && NEEDS_A_NAME,
      state.saved === null ? `${state.savedAs} is gone from the disk` : draft.digest && this.#differsFromDisk && "changed on disk",
      !draft.isKept && "too large for the browser to keep",
    ].filter(Boolean);
    find("#saved").textContent = isSaved ? "Saved" : `Not saved${why.length ? ": " : ""}${why.join("; ")}`;
    find("#name").ariaInvalid = String(isNameless);
    find("#answers").classList.toggle("unsaved", !isSaved);
    document.title = `${isSaved ? "" : "• "}${state.name} – scfgkit`;
    this.#isRestored &&= draft.isEdited;
    find("#restored").hidden = !this.#isRestored;
    find("#to-saved").hidden = !this.#names.includes(state.savedAs);
    const told = find("#restored span");
    told.textContent = this.#isRestored ? told.textContent || `Restored your unsaved draft from ${when(state.time)}.` : "";
  }

  #list() {
    const groups = {
      "Unsaved drafts": this.draft.others().map(({ key, name, time }) => [key, `${name}, ${when(time)}`, () => this.#openDraft(key)]),
      "In this folder": this.#names.map((name) => [`file ${name}`, name, () => this.openFile(name)]),
      Bundled: Object.keys(this.starters).map((name) => [name, name, () => this.openBundled(name)]),
      Elsewhere: [["/", "A copy of another file…", () => find("#upload").click()]],
    };
    const list = find("#grammars");
    const shown = JSON.stringify(groups);
    if (shown === list.dataset.shown) return; // an open menu would close
    list.dataset.shown = shown;
    this.#choices = new Map(Object.values(groups).flat().map(([value, , open]) => [value, open]));
    const chosen = list.value;
    const group = ([label, entries]) => element("optgroup", { label }, entries.map(([value, text]) => element("option", { value }, text)));
    list.replaceChildren(list.firstElementChild, ...Object.entries(groups).filter(([, entries]) => entries.length).map(group));
    list.value = this.#choices.has(chosen) ? chosen : "";
    find("#open").disabled = !list.value;
  }

  // False if the field is empty.
  #takeName() {
    const field = find("#name");
    const typed = field.value.trim();
    if (typed) field.value = typed.endsWith(".grammar") ? typed : `${typed}.grammar`;
    if (typed && field.value !== this.state.name) {
      this.state.name = field.value;
      this.draft.changed();
      this.onChange(false);
    }
    this.show();
    return Boolean(typed);
  }

  save() {
    if (find("#question").open) return;
    const isNamed = this.#takeName();
    this.#inTurn(() => (isNamed ? this.#save(false) : Promise.reject(new Error(NEEDS_A_NAME))), "Not saved");
  }

  async #save(overwrite) {
    const { name, text } = this.state;
    try {
      const { digest } = await call("save", { name, text, digest: this.draft.digest, overwrite });
      this.#names = [...new Set([...this.#names, name])].sort();
      this.#isOnDisk({ name, text, digest });
    } catch (error) {
      if (!error.isConflict) throw error;
      const answer = await choose(error.message, "Overwrite it", "Open it instead", "Cancel");
      if (answer === "Overwrite it") await this.#save(true);
      if (answer === "Open it instead") await this.#replaceBy(await existing(name));
    }
  }

  #isOnDisk({ name, text, digest }) {
    Object.assign(this.state, { saved: text, savedAs: name, digest });
    this.#differsFromDisk = false;
    this.draft.changed();
    this.#list();
    this.show();
  }

  compareWithDisk() {
    this.#inTurn(() => this.#compare());
  }

  // With no edits to lose, the page follows the file.
  async #compare() {
    const { draft, state } = this;
    this.#names = await call("names");
    const onDisk = state.digest && (await call("read", { name: state.savedAs }));
    this.#differsFromDisk = Boolean(onDisk) && onDisk.digest !== state.digest;
    if (onDisk && !onDisk.digest && state.saved !== null) {
      state.saved = null; // the page has the last copy
      draft.changed();
    } else if (onDisk?.digest) {
      const hasCaughtUp = this.#differsFromDisk ? onDisk.text === state.text : state.saved === null;
      if (hasCaughtUp) this.#isOnDisk(onDisk);
      else if (this.#differsFromDisk && !draft.isEdited && state.name === state.savedAs) this.#load(onDisk, false);
    }
    this.#list();
    this.show();
  }

  openFile(name) {
    this.#open(() => existing(name));
  }

  openBundled(name) {
    this.#open(() => this.starters[name]);
  }

  #openDraft(key) {
    this.#open(() => this.draft.others().find((each) => each.key === key) ?? Promise.reject(new Error("another tab has saved or discarded that draft")));
  }

  #open(read) {
    this.#inTurn(async () => {
      await this.#compare().catch(() => {}); // drafts and bundled grammars need no server
      await this.#replaceBy(await read());
    }, "Not opened");
    this.compareWithDisk();
  }

  async #replaceBy(opened) {
    const { draft, state } = this;
    if (draft.isEdited) {
      draft.store();
      const fact = state.saved === null ? `${state.savedAs} is gone from the disk, and this is its last copy.` : `Your text of ${state.name} is not saved.`;
      const answer = await choose(fact, ...(draft.isKept ? ["Keep it as a draft"] : []), "Discard it", "Cancel");
      if (answer === "Cancel") return;
      if (answer === "Discard it") draft.discard();
    }
    this.#load(opened, true);
  }

  #load(opened, isAnother) {
    // The editor has its own line ends, and an edit is whatever differs from what it first showed.
    this.editor.open(opened.text);
    this.draft.open({ ...opened, text: this.editor.text });
    this.#differsFromDisk = false;
    this.#isRestored = this.draft.isEdited;
    find("#restored span").textContent = "";
    find("#name").value = this.state.name;
    this.#list();
    this.onChange(isAnother);
  }
}

async function existing(name) {
  const file = await call("read", { name });
  if (!file.digest) throw new Error(`${name} is gone from the disk`);
  return file;
}

async function copyOf(file) {
  if (!file.name.endsWith(".grammar")) throw new Error(`${file.name} is not a .grammar file`);
  try {
    return { name: file.name, text: new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()) };
  } catch {
    throw new Error(`${file.name} is not UTF-8 text; save it as UTF-8`);
  }
}
