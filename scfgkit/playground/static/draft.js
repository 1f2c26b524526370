// What has been typed, kept in the browser: for this tab, and for a later visit to the same file.

export class Draft {
  constructor(folder, file) {
    this.key = `scfgkit draft 1: ${folder}/${file.name}`;
    const kept = JSON.parse(sessionStorage.getItem(this.key) ?? localStorage.getItem(this.key));
    // `saved` is the text that was opened or last saved; `digest` stands for the bytes of the file `savedAs` then.
    this.state = { params: {}, relax: [], words: "", seed: 0, ...kept };
    // Without edits to keep, the file on disk is the newer.
    if (!kept || (kept.text === kept.saved && kept.name === file.name)) this.open(file);
  }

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

  // False if the browser has no room.
  keep() {
    try {
      const json = JSON.stringify(this.state);
      sessionStorage.setItem(this.key, json);
      // A second tab that only looks must not wipe out the edits of the first.
      if (this.isEdited || this.wasEdited) localStorage.setItem(this.key, json);
      this.wasEdited ||= this.isEdited;
      return true;
    } catch {
      return false;
    }
  }
}
