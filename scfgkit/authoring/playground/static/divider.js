// The line between the text and the answers, which the pointer or the arrow keys move.
import { find } from "./dom.js";

const STEPS = { ArrowLeft: -5, ArrowUp: -5, ArrowRight: 5, ArrowDown: 5 };

export function enableDivider() {
  const [divider, main] = [find("#divider"), find("main")];
  const isStacked = () => divider.offsetWidth > divider.offsetHeight;
  const move = (percent) => {
    divider.ariaValueNow = Math.min(85, Math.max(15, percent)).toFixed(1);
    divider.ariaOrientation = isStacked() ? "horizontal" : "vertical";
    main.style.setProperty("--writing", `${divider.ariaValueNow}%`);
  };
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    const { left, top, width, height } = main.getBoundingClientRect();
    move(100 * (isStacked() ? (clientY - top) / height : (clientX - left) / width));
  };
  divider.onkeydown = ({ key }) => {
    if (key in STEPS) move(Number(divider.ariaValueNow) + STEPS[key]);
  };
  move(50);
}
