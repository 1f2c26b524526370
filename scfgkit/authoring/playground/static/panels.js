// Drawing each answer.
import { element } from "./dom.js";

const figure = (value) => (typeof value === "number" ? String(Number(value.toPrecision(3))) : value);

function bars(title, { rows, more }, onPick) {
  const longest = Math.max(...rows.map(([, value]) => (typeof value === "number" ? value : 0))) || 1;
  const lines = rows.map(([name, value]) => {
    const texts = [element("span", {}, name), element("span", {}, figure(value))];
    const line = element(onPick ? "button" : "div", { className: "bar" }, texts);
    line.style.setProperty("--length", `${typeof value === "number" ? (100 * value) / longest : 0}%`);
    if (onPick) line.onclick = () => onPick(name);
    return line;
  });
  const rest = more > 0 && element("div", { className: "hint" }, `and ${more.toLocaleString("en")} more`);
  return element("div", {}, element("h3", {}, title), element("div", { className: "bars" }, lines, rest));
}

export function samples({ columns, rows }, { setWords }) {
  const header = columns.length > 1 && element("tr", {}, columns.map((name) => element("th", {}, name)));
  const lines = rows.map(([sentence, ...outputs]) => {
    const button = element("button", { className: "plain", onclick: () => setWords(sentence) }, sentence);
    return element("tr", {}, [button, ...outputs].map((cell) => element("td", {}, cell)));
  });
  return [element("table", {}, header, lines)];
}

export function sentence({ possible, next, surprisals, failure, probability, tree }, { setWords }) {
  const title = failure ? "What could stand there" : "Next word";
  return [
    failure && element("p", { className: "error" }, failure),
    element(
      "div",
      { className: "columns" },
      next.rows.length > 0 && bars(title, next, (word) => setWords([...possible, word].join(" "))),
      surprisals.rows.length > 0 && bars("Surprisal, in bits", surprisals),
    ),
    tree && element("p", {}, `A whole sentence, with probability ${probability}`),
    tree && new DOMParser().parseFromString(tree, "image/svg+xml").documentElement,
  ];
}

export function figures({ summary, lengths, words }) {
  const charts = [bars("Probability by length", lengths), bars("Times in a sentence", words)];
  return [element("p", {}, summary), element("div", { className: "columns" }, charts)];
}

export function problem({ where, span, severity, text, mends = [] }, editor) {
  const onclick = () => span && editor.select(span);
  return element(
    "li",
    {},
    element("button", { className: `plain ${severity}`, onclick }, where && `${where}: `, text),
    mends.map((mend) => element("button", { onclick: () => editor.replace(mend.span, mend.text) }, `Use ${mend.text}`)),
  );
}
