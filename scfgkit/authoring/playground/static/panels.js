// Drawing each answer.
import { element } from "./dom.js";

const figure = (value) => (typeof value === "number" ? String(Number(value.toPrecision(3))) : value);

const SHOWN_CHARACTERS = 2000;

const shortened = (text) => (text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);

function bars(title, { rows, more }, showMore, onPick) {
  const longest = Math.max(...rows.map(([, value]) => (typeof value === "number" ? value : 0))) || 1;
  const lines = rows.map(([name, value]) => {
    const texts = [element("span", {}, name), element("span", {}, figure(value))];
    const line = element(onPick ? "button" : "div", { className: "bar" }, texts);
    line.style.setProperty("--length", `${typeof value === "number" ? (100 * value) / longest : 0}%`);
    if (onPick) line.onclick = () => onPick(name);
    return line;
  });
  const rest = more > 0 && element("button", { className: "plain hint", onclick: showMore }, `and ${more.toLocaleString("en")} more…`);
  return element("div", {}, element("h3", {}, title), element("div", { className: "bars" }, lines, rest));
}

export function samples({ columns, rows }, { pickSample }) {
  const header = columns.length > 1 && element("tr", {}, columns.map((name) => element("th", {}, name)));
  const lines = rows.map(([sentence, ...outputs]) => {
    const button = element("button", { className: "plain", onclick: () => pickSample(sentence) }, shortened(sentence));
    return element("tr", {}, [button, ...outputs.map(shortened)].map((cell) => element("td", {}, cell)));
  });
  return [element("table", {}, header, lines)];
}

export function sentence({ words, choices, surprisals, forgetful, failure, probability, tree }, { pickWord, showMore }) {
  return [
    failure && element("p", { className: "error" }, failure),
    forgetful?.failure && element("p", { className: "error" }, forgetful.failure),
    element(
      "div",
      { className: "columns" },
      choices.map((each) => bars(each.title, each, showMore, (word) => pickWord(words, [...each.before, word, ...each.after]))),
      surprisals.rows.length > 0 && bars("Surprisal, in bits", surprisals, showMore),
    ),
    forgetful?.title && element(
      "div",
      { className: "columns" },
      forgetful.next.rows.length > 0 && bars(`Next word, ${forgetful.title}`, forgetful.next, showMore),
      forgetful.surprisals.rows.length > 0 && bars(`Surprisal, ${forgetful.title}`, forgetful.surprisals, showMore),
    ),
    tree && element("p", {}, `A whole sentence, with probability ${probability}`),
    tree && new DOMParser().parseFromString(tree, "image/svg+xml").documentElement,
  ];
}

export function figures({ summary, lengths, words }, { showMore }) {
  const charts = [bars("Probability by length", lengths, showMore), bars("Times in a sentence", words, showMore)];
  return [element("p", {}, summary), element("div", { className: "columns" }, charts)];
}

// `controls` are those that cause the problem, if the text does not.
export function problem({ where, span, severity, text, fixes = [], controls = [] }, editor, { params, reset }) {
  const onclick = () => span && editor.select(span);
  const setting = (name) => (Object.hasOwn(params, name) ? `the control ${name} set to “${params[name]}”` : `${name} switched off`);
  const said = controls.length ? `With ${controls.map(setting).join(" and ")}: ${text} (${where})` : where ? `${where}: ${text}` : text;
  return element(
    "li",
    {},
    element("button", { className: `plain ${severity}`, onclick }, said),
    fixes.map((fix) => element("button", { className: "fix", onclick: () => editor.replace(fix.span, fix.text) }, `Use ${fix.text}`)),
    controls.length > 0 && element("button", { onclick: () => reset(controls) }, "Reset"),
  );
}

export function includes(included, files) {
  const open = ({ name, isBundled }) => (isBundled ? files.openBundled(name) : files.openFile(name));
  return included.map((each) => element("button", { onclick: () => open(each) }, `Open ${each.name}`));
}
