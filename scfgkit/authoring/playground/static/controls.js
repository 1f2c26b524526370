// A control for each param, and a switch for each constraint.
import { element, find } from "./dom.js";

function paramControl({ name, kind, value }, settings, onChange) {
  const isTruth = kind === "truth";
  const box = element("input", { type: isTruth ? "checkbox" : "text", spellcheck: false });
  const slider = kind === "share" && element("input", { type: "range", min: 0, max: 1, step: 0.01, ariaLabel: `${name}, slider` });
  const reset = element("button", { ariaLabel: `Reset ${name}`, title: "Back to the file's value" }, "↺");
  const control = element("span", {}, element("label", {}, `${name} `, box), slider, reset);
  const set = (text) => {
    if (text === undefined) delete settings.params[name];
    else settings.params[name] = text;
    control.show(value);
    onChange();
  };
  control.show = (latest, isBlamed = false) => {
    const isSet = Object.hasOwn(settings.params, name);
    if (!isSet) value = latest;
    const shown = isSet ? settings.params[name] : value;
    if (isTruth) box.checked = shown === "true";
    else if (box.value !== shown) box.value = shown;
    if (slider) slider.value = shown;
    reset.hidden = !isSet;
    control.classList.toggle("changed", isSet);
    box.ariaInvalid = String(isBlamed);
  };
  box.oninput = () => set(isTruth ? String(box.checked) : box.value);
  if (slider) slider.oninput = () => set(slider.value);
  reset.onclick = () => {
    set(undefined);
    box.focus();
  };
  return control;
}

function constraintSwitch({ name }, settings, onChange) {
  const box = element("input", { type: "checkbox", role: "switch" });
  box.onchange = () => {
    settings.relax = [...settings.relax.filter((other) => other !== name), ...(box.checked ? [] : [name])];
    onChange();
  };
  const show = () => (box.checked = !settings.relax.includes(name));
  return Object.assign(element("label", {}, box, name), { show });
}

let drawn = new Map();

// A control that is still wanted stays as it is, and so keeps the keyboard's focus.
export function showControls(controls, blamed, settings, onChange) {
  const wanted = new Map();
  for (const control of controls) {
    const isConstraint = control.kind === "constraint";
    const isSet = !isConstraint && Object.hasOwn(settings.params, control.name);
    const earlier = drawn.get(control.name);
    const stays = earlier && (earlier.kind === control.kind || (isSet && earlier.kind !== "constraint"));
    const make = isConstraint ? constraintSwitch : paramControl;
    const shown = stays ? earlier : Object.assign(make(control, settings, onChange), { kind: control.kind });
    shown.show(control.value, blamed.includes(control.name));
    wanted.set(control.name, shown);
  }
  const parent = find("#controls");
  const elements = [...wanted.values()];
  if (elements.length !== parent.children.length || elements.some((each, at) => each !== parent.children[at])) {
    parent.replaceChildren(...elements);
  }
  drawn = wanted;
}
