// The download: what is chosen, its progress, and how it ended. No refresh of the panel touches the last two.
import { element, find } from "./dom.js";
import { answersTo } from "./requests.js";

let downloading = new AbortController();

export function showKinds({ kinds, usualNumber, problem }, chosen) {
  const list = find("#kind");
  const titles = { ...kinds, [chosen]: kinds[chosen] ?? list.selectedOptions[0]?.text ?? chosen };
  if (list.dataset.shown !== (list.dataset.shown = JSON.stringify(titles))) {
    list.replaceChildren(...Object.entries(titles).map(([value, text]) => element("option", { value }, text)));
  }
  list.value = chosen;
  find("#number").placeholder = usualNumber;
  return [problem && element("p", { className: "error" }, problem)];
}

export async function download(question) {
  downloading.abort();
  const { signal } = (downloading = new AbortController());
  const say = (...parts) => find("#outcome").replaceChildren(...parts);
  const [bar, count] = [element("progress", { ariaLabel: "Download" }), element("span", {}, "Working…")];
  const cancel = () => {
    downloading.abort();
    say("Cancelled");
    find("#fetch").focus();
  };
  say(bar, element("button", { onclick: cancel }, "Cancel"), count);
  try {
    for await (const { answer, error, progress } of answersTo(question, signal)) {
      if (error) throw new Error(error);
      if (progress) {
        [bar.max, bar.value] = [progress.total, progress.done];
        count.textContent = `${progress.done.toLocaleString("en")} of ${progress.total.toLocaleString("en")}`;
        continue;
      }
      const href = URL.createObjectURL(new Blob([answer.text], { type: "application/octet-stream" }));
      element("a", { href, download: answer.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      return say(`Downloaded ${answer.name}`);
    }
    throw new Error("the errors under the editor must be mended first");
  } catch (error) {
    if (!signal.aborted) say(element("span", { className: "error" }, `Not downloaded: ${error.message}`));
  }
}
