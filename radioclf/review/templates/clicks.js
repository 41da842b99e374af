// The second click of a double-click lands on whatever the first has brought there, so it never
// counts. The exceptions only move the view or take text, and only if both clicks were on them.
const REPEATING_CONTROLS = "[data-repeats], input, select, #sky";
const REPEAT_MS = 500;
const MOUSE_SLIP_PIXELS = 8;
const FINGER_SLIP_PIXELS = 40;
let lastClick;
let isTouch = false;

// A click made with a key has no count.
const isByPointer = (event) => event.detail > 0;

// Not every browser counts taps, nor clicks between which the mouse has slipped.
function isRepeat(event) {
  if (!isByPointer(event) || !lastClick) {
    return false;
  }
  if (event.detail > 1) {
    return true;
  }
  const slip = Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY);
  const hasScrolled = scrollY !== lastClick.scrollY;
  const isNear = isTouch ? slip < FINGER_SLIP_PIXELS : slip < MOUSE_SLIP_PIXELS && !hasScrolled;
  return isNear && event.timeStamp - lastClick.timeStamp < REPEAT_MS;
}

function dropRepeat(event) {
  const { target, timeStamp, clientX, clientY } = event;
  const control = target.closest(REPEATING_CONTROLS);
  const mayRepeat = control && control === lastClick?.control;
  const isDropped = isRepeat(event) && !mayRepeat;
  if (isByPointer(event)) {
    lastClick = {
      target,
      timeStamp,
      clientX,
      clientY,
      scrollY,
      control: isDropped ? null : control,
    };
  }
  if (isDropped) {
    event.preventDefault();
    event.stopPropagation();
  }
}

// Nor may it give a button the focus, or select text that has only just appeared.
function dropRepeatedPress(event) {
  if (!isRepeat(event)) {
    return;
  }
  if (event.target !== lastClick.target || event.target.closest("button")) {
    event.preventDefault();
  }
}

function notePointer({ pointerType }) {
  isTouch = pointerType !== "mouse";
}

function forgetLastClick() {
  lastClick = undefined;
}

addEventListener("pointerdown", notePointer, { capture: true });
addEventListener("click", dropRepeat, { capture: true });
addEventListener("mousedown", dropRepeatedPress, { capture: true });
addEventListener("keydown", forgetLastClick, { capture: true });
