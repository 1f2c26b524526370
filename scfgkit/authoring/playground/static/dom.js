// Making elements. Strings become text nodes, so a user's word is never read as markup.

export const find = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

// Resolves to the chosen answer, or to the last one if the question is dismissed.
export function choose(question, ...answers) {
  const dialog = find("#question");
  find("#asked").textContent = question;
  const buttons = answers.map((answer) => element("button", { onclick: () => dialog.close(answer) }, answer));
  dialog.querySelector("div").replaceChildren(...buttons);
  dialog.returnValue = "";
  dialog.showModal();
  buttons.at(-1).focus();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue || answers.at(-1))));
}
