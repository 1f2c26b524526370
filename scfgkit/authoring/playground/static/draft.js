// What has been typed, kept in the browser: all of it for this tab, and each file's unsaved text for later visits.

const recall = (storage, key) => JSON.parse(storage.getItem(key));

export class Draft {
  // `isNamed` is false if the playground was started with no grammar. It then goes on with the last one edited.
  constructor(folder, file, isNamed) {
    this.keyOf = (what) => `scfgkit 1: ${folder}/${what}`;
    this.tabKey = this.keyOf(`tab of ${isNamed ? file.name : ""}`);
    this.state = { params: {}, relax: [], words: "", seed: 0 };
    this.open(file);
    const unsaved = recall(localStorage, this.keyOf(isNamed ? file.name : recall(localStorage, this.keyOf(""))));
    Object.assign(this.state, recall(sessionStorage, this.tabKey) ?? unsaved);
  }

  // `saved` is the text that was opened or last saved; `digest` stands for the bytes of the file `savedAs` then.
  open({ name, text, digest = null }) {
    Object.assign(this.state, { name, text, saved: text, savedAs: name, digest });
  }

  get isEdited() {
    return this.state.text !== this.state.saved;
  }

  // Of the file that Save would replace, if the page has seen it.
  get digest() {
    return this.state.name === this.state.savedAs ? this.state.digest : null;
  }

  // Only an edit or a save reaches later visits, so a tab that just looks cannot undo another's typing.
  // False if the browser has no room.
  keep(isEdit) {
    try {
      sessionStorage.setItem(this.tabKey, JSON.stringify(this.state));
      if (!isEdit) return true;
      const { name, text, saved, savedAs, digest } = this.state;
      if (this.isEdited) localStorage.setItem(this.keyOf(name), JSON.stringify({ name, text, saved, savedAs, digest }));
      else localStorage.removeItem(this.keyOf(name));
      localStorage.setItem(this.keyOf(""), JSON.stringify(name));
      return true;
    } catch {
      return false;
    }
  }
}
