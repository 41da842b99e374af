// A source's status, flags and notes at the reader's threshold.
const LOW = "low_confidence";
const CLASSIFIED_STATUSES = ["ok", "uncertain"];

// Until the slider moves, a source is as its run left it: stacked runs may differ in threshold.
const isAsRun = () => view.threshold === null;

function isLow(source) {
  if (!source.label) {
    return false;
  }
  return isAsRun() ? source.flags.includes(LOW) : source.confidence < view.threshold;
}

function flagsOf(source) {
  const others = source.flags.filter((flag) => flag !== LOW);
  return isLow(source) ? [LOW, ...others] : others;
}

function statusOf(source) {
  if (!source.counted) {
    return source.label ? "artefact" : source.status;
  }
  if (isAsRun()) {
    return source.status;
  }
  return isLow(source) || source.flagged ? "uncertain" : "ok";
}

// The run's own words on its threshold give way to the reader's.
function notesOf(source) {
  if (isAsRun()) {
    return source.message ?? "";
  }
  const isMoot = (note) => {
    const isOnRunnerUp = note.startsWith("the runner-up");
    return (
      note.startsWith("the confidence is below") || (isOnRunnerUp && statusOf(source) === "ok")
    );
  };
  const notes = (source.message?.split("; ") ?? []).filter((note) => !isMoot(note));
  if (isLow(source)) {
    notes.unshift(`the confidence is below ${view.threshold}`);
  }
  return notes.join("; ");
}
