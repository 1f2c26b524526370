// The code editor. It knows nothing of the language: colours and underlines come from the server's analysis.
import * as cm from "./codemirror.js";

const setColours = cm.StateEffect.define();
const colours = cm.StateField.define({
  create: () => cm.Decoration.none,
  update: (old, change) => change.effects.find((effect) => effect.is(setColours))?.value ?? old.map(change.changes),
  provide: (field) => cm.EditorView.decorations.from(field),
});

// Indentation means nothing in a grammar, so a new line starts without any.
function plainNewline(view) {
  view.dispatch(view.state.replaceSelection("\n"), { scrollIntoView: true, userEvent: "input" });
  return true;
}

export class Editor {
  constructor(parent, text, onChange) {
    this.extensions = [
      cm.lineNumbers(),
      cm.lintGutter(),
      cm.highlightActiveLine(),
      cm.history(),
      cm.placeholder('S -> "hello" | "goodbye"'),
      // Tab is left alone, so that the keyboard can always leave the editor.
      cm.keymap.of([{ key: "Enter", run: plainNewline }, ...cm.defaultKeymap, ...cm.historyKeymap, ...cm.searchKeymap, ...cm.lintKeymap]),
      cm.EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]),
      cm.EditorView.contentAttributes.of({ "aria-label": "Grammar" }),
      cm.EditorView.updateListener.of((update) => update.docChanged && onChange()),
      colours,
    ];
    this.view = new cm.EditorView({ parent, doc: text, extensions: this.extensions });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  // With a history of its own, or Undo would bring one file's text into another.
  open(text) {
    this.view.setState(cm.EditorState.create({ doc: text, extensions: this.extensions }));
  }

  range([line, start, stop]) {
    const { from, to } = this.view.state.doc.line(Math.min(line, this.view.state.doc.lines));
    return { from: Math.min(from + start, to), to: Math.min(from + stop, to) };
  }

  show(tokens, problems) {
    const marks = tokens
      .map((token) => ({ ...this.range(token), kind: token[3] }))
      .filter(({ from, to }) => from < to)
      .map(({ from, to, kind }) => cm.Decoration.mark({ class: `is-${kind}` }).range(from, to));
    const underlines = problems
      .filter(({ controls }) => !controls.length)
      .map(({ span, severity, text }) => ({ ...this.range(span), severity, message: text }));
    this.view.dispatch({ effects: setColours.of(cm.Decoration.set(marks, true)) });
    this.view.dispatch(cm.setDiagnostics(this.view.state, underlines));
  }

  // For when the editor has shrunk.
  revealCursor() {
    if (this.view.hasFocus) this.view.dispatch({ effects: cm.EditorView.scrollIntoView(this.view.state.selection.main.head) });
  }

  select(span) {
    const { from, to } = this.range(span);
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.view.focus();
  }

  replace(span, insert) {
    this.view.dispatch({ changes: { ...this.range(span), insert } });
    this.view.focus();
  }
}
