// What has been typed, kept in the browser: all of it for this tab, and unsaved text for later visits.
// Each draft has a key of its own, and a stamp that is new at each write, so no tab writes over text that it has not seen.

const recall = (storage, key) => JSON.parse(storage.getItem(key));

// False if the browser has no room.
function remember(storage, key, value) {
  try {
    storage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export class Draft {
  isKept = true;

  // `isNamed` is false if the playground was started with no grammar. It then goes on with the last one edited.
  constructor(folder, file, isNamed) {
    this.prefix = `scfgkit 1: ${folder}/`;
    this.tabKey = `${this.prefix}tab of ${isNamed ? file.name : ""}`;
    this.state = { params: {}, relax: [], words: "", memory: "", amounts: { window: 2, erase: 0.2, delete: 0.2, decay: 0.1 }, seed: 0, kind: "corpus", number: "" };
    this.open(this.others().find(({ name, savedAs }) => !isNamed || name === file.name || savedAs === file.name) ?? file);
    const ofThisTab = recall(sessionStorage, this.tabKey);
    if (ofThisTab) Object.assign(this.state, { key: null }, ofThisTab);
    // Another tab has gone on from this one's text. What was typed here becomes a draft of its own.
    addEventListener("storage", ({ key }) => key === this.state.key && this.state.wasTypedHere && this.store());
  }

  // `saved` is the text that was opened or last saved, or null if that is gone from the disk.
  // `digest` stands for the bytes of the file `savedAs` then.
  open({ name, text, saved = text, savedAs = name, digest = null, key = null, stamp, time = 0 }) {
    Object.assign(this.state, { name, text, saved, savedAs, digest, key, stamp, time, wasTypedHere: false });
    this.isKept = true;
  }

  get isEdited() {
    return this.state.text !== this.state.saved;
  }

  // Of the file that Save would replace, if the page has seen it.
  get digest() {
    return this.state.name === this.state.savedAs ? this.state.digest : null;
  }

  // The drafts of this folder but the open one, latest first.
  others() {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(this.prefix) && /^[^/]+$/.test(key.slice(this.prefix.length)))
      .map((key) => ({ time: 0, ...recall(localStorage, key), key }))
      .filter(({ key, stamp }) => key !== this.state.key || stamp !== this.state.stamp)
      .sort((one, other) => other.time - one.time);
  }

  // After an edit, a new name or a save. A tab that just looks does not reach later visits.
  changed() {
    Object.assign(this.state, { time: Date.now(), wasTypedHere: true });
    this.store();
  }

  store() {
    const { state } = this;
    if (!this.isEdited) return this.discard();
    const key = this.#isOwn ? state.key : `${this.prefix}draft ${crypto.randomUUID()}`;
    const { name, text, saved, savedAs, digest, time } = state;
    const stamp = crypto.randomUUID();
    this.isKept = remember(localStorage, key, { name, text, saved, savedAs, digest, time, stamp });
    if (this.isKept) Object.assign(state, { key, stamp });
    this.keepForReload();
  }

  discard() {
    if (this.#isOwn) localStorage.removeItem(this.state.key);
    this.state.key = null;
    this.isKept = true;
  }

  // If there is no room, an older state must not come back in this one's stead.
  keepForReload() {
    if (!remember(sessionStorage, this.tabKey, this.state)) sessionStorage.removeItem(this.tabKey);
  }

  get #isOwn() {
    const stored = this.state.key && recall(localStorage, this.state.key);
    return stored && stored.stamp === this.state.stamp;
  }
}
