// Undo and redo. A step is one decision, one Load, or taking back every decision. It holds what it
// is called, and the items that would reverse it.
const STEPS_KEY = `radioclf steps ${location.pathname}`;
const MOST_ITEMS_REMEMBERED = 5000;
const steps = { done: [], undone: [] };

// Gives the items that would reverse it.
const keepAll = (changes) => changes.map(keep).reverse();

function takeStep(name, changes, source) {
  steps.done.push({ name, source: source && keyOf(source), reverse: keepAll(changes) });
  steps.undone = [];
  rememberSteps();
}

function retrace(from, to, verb) {
  const step = from.pop();
  if (!step) {
    return;
  }
  to.push({ ...step, reverse: keepAll(step.reverse) });
  rememberSteps();
  const source = sources.find((one) => keyOf(one) === step.source);
  if (source) {
    tell("");
    reveal(source);
  } else {
    tell(`${verb} ${step.name}.`);
    refresh();
  }
}

const undo = () => retrace(steps.done, steps.undone, "Undid");
const redo = () => retrace(steps.undone, steps.done, "Redid");

// As many as there is room for, with none left out between them.
function latestSteps(all) {
  let room = MOST_ITEMS_REMEMBERED;
  for (let index = all.length - 1; index >= 0; index--) {
    room -= all[index].reverse.length;
    if (room < 0) {
      return all.slice(index + 1);
    }
  }
  return all;
}

// So that they outlast a reload.
function rememberSteps() {
  rememberInTab(STEPS_KEY, {
    made: data.made,
    done: latestSteps(steps.done),
    undone: latestSteps(steps.undone),
  });
}

function restoreSteps() {
  const { made, ...memory } = recallInTab(STEPS_KEY) ?? {};
  if (made === data.made) {
    Object.assign(steps, memory);
  }
}
