// The second click of a double-click lands on whatever the first has brought there, so it never
// counts. The exceptions only move the view or take text, and only when the first click was on them too.
const REPEAT_MS = 500;
const MOUSE_SLIP_PIXELS = 8;
const FINGER_SLIP_PIXELS = 40;
let lastClick;
let isTouch = false;

// Not every browser counts taps, nor clicks between which the mouse has slipped.
function isRepeat({ detail, timeStamp, clientX, clientY }) {
  // A click made with a key has no count.
  if (!detail || !lastClick) return false;
  const slip = Math.hypot(clientX - lastClick.clientX, clientY - lastClick.clientY);
  const isNear = isTouch
    ? slip < FINGER_SLIP_PIXELS
    : slip < MOUSE_SLIP_PIXELS && scrollY === lastClick.scrollY;
  return detail > 1 || (isNear && timeStamp - lastClick.timeStamp < REPEAT_MS);
}

function dropRepeat(event) {
  const { target, timeStamp, clientX, clientY } = event;
  const control = target.closest("[data-repeats], input, select, #sky");
  const isDropped = isRepeat(event) && !(control && control === lastClick.control);
  if (event.detail)
    lastClick = { target, timeStamp, clientX, clientY, scrollY, control: !isDropped && control };
  if (!isDropped) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType !== "mouse"), true);
addEventListener("click", dropRepeat, true);
addEventListener(
  "mousedown",
  (event) => {
    // Nor may it give a button the focus, or select text that has only just appeared.
    if (isRepeat(event) && (event.target !== lastClick.target || event.target.closest("button")))
      event.preventDefault();
  },
  true,
);
addEventListener("keydown", () => (lastClick = undefined), true);
