// Undo and redo. A step is one decision, one Load, or taking back every decision. It holds what it
// is called, and the items that would reverse it.
const STEPS_KEY = `radioclf steps ${location.pathname}`;
const MOST_ITEMS_REMEMBERED = 5000;
const steps = { done: [], undone: [] };

function takeStep(name, changes, source) {
  steps.done.push({ name, source: source && keyOf(source), reverse: changes.map(keep).reverse() });
  steps.undone = [];
  rememberSteps();
}

function retrace(from, to, verb) {
  const step = from.pop();
  if (!step) return;
  to.push({ ...step, reverse: step.reverse.map(keep).reverse() });
  rememberSteps();
  const source = sources.find((one) => keyOf(one) === step.source);
  tell(source ? "" : `${verb} ${step.name}.`);
  if (source) reveal(source);
  else refresh();
}

const undo = () => retrace(steps.done, steps.undone, "Undid");
const redo = () => retrace(steps.undone, steps.done, "Redid");

// The latest steps outlast a reload, as far as there is room for them with none left out.
function rememberSteps() {
  const latest = (some) => {
    let room = MOST_ITEMS_REMEMBERED;
    return some.slice(some.findLastIndex((step) => (room -= step.reverse.length) < 0) + 1);
  };
  const memory = { made: data.made, done: latest(steps.done), undone: latest(steps.undone) };
  withStorage(() => sessionStorage.setItem(STEPS_KEY, JSON.stringify(memory)));
}

function restoreSteps() {
  const { made, ...memory } =
    withStorage(() => JSON.parse(sessionStorage.getItem(STEPS_KEY))) ?? {};
  if (made === data.made) Object.assign(steps, memory);
}
