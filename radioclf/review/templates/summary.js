// The tables and sentences that sum up the sources and the review.
const LOW = "low_confidence";

// Until the slider moves, a source is as its run left it: stacked runs may differ in threshold.
const isLow = (source) => Boolean(source.label) && (view.threshold === null ? source.flags.includes(LOW) : source.confidence < view.threshold);
const flagsOf = (source) => [...(isLow(source) ? [LOW] : []), ...source.flags.filter((flag) => flag !== LOW)];

// The run's own words on its threshold give way to the reader's.
function notesOf(source) {
  const notes = source.message?.split("; ") ?? [];
  if (view.threshold === null) return notes.join("; ");
  const isMoot = (note) => note.startsWith("the confidence is below") || (note.startsWith("the runner-up") && statusOf(source) === "ok");
  return [...(isLow(source) ? [`the confidence is below ${view.threshold}`] : []), ...notes.filter((note) => !isMoot(note))].join("; ");
}

function statusOf(source) {
  if (!source.counted) return source.label ? "artefact" : source.status;
  if (view.threshold === null) return source.status;
  return isLow(source) || source.flagged ? "uncertain" : "ok";
}

function fillTable(id, headings, rows) {
  const line = (cells, tag) => element("tr", {}, ...cells.map((cell, index) => element(index ? tag : "th", {}, ...[cell].flat())));
  $(id).replaceChildren(line(headings, "th"), ...rows.map((cells) => line(cells, "td")));
}

function dot(label) {
  const made = element("i", { className: "dot" });
  made.style.setProperty("--class", colourOf(label));
  return made;
}

function tally(some, valueOf, values) {
  const counts = new Map(values.map((value) => [value, 0]));
  for (const source of some) counts.set(valueOf(source), (counts.get(valueOf(source)) ?? 0) + 1);
  return counts;
}

const byClass = (some) => [...tally(some, (source) => source.label, data.classes).values()];

function showCounts(shown) {
  const rows = [...tally(shown, statusOf, ["ok", "uncertain"])].map(([status, total], index) => {
    const cells = index < 2 ? byClass(shown.filter((source) => statusOf(source) === status)).map(count) : data.classes.map(() => "");
    return [status, count(total), ...cells];
  });
  fillTable("counts", ["", "All", ...data.classes], rows);
}

// Of the sources that would be shown at some threshold: a filter on status has no coverage.
function showCoverage(some) {
  const classified = some.filter((source) => source.counted);
  const ok = classified.filter((source) => statusOf(source) === "ok").length;
  const share = percent(ok / Math.max(classified.length, 1));
  $("coverage").textContent = `Coverage ${share}%: ${count(ok)} of ${count(classified.length)} sources are ok, which leaves ${count(classified.length - ok)} uncertain.`;
}

function confusion(some) {
  const counts = data.classes.map(() => CHOICES.map(() => 0));
  for (const source of some) {
    const label = data.classes.indexOf(labelOf(source));
    counts[data.classes.indexOf(source.label)][label < 0 ? data.classes.length : label] += 1;
  }
  return counts;
}

function showFractions() {
  const [sample, decided, total] = [randomSample(), drawn.filter(labelOf), drawn.length];
  const [sizes, labelled] = [byClass(drawn), confusion(decided)];
  const estimated = estimate(sizes, confusion(sample), labelled);
  const widest = Math.max(0, ...(estimated ?? []).map(([, low, high]) => high - low));
  const lacking = moreToQuote(sample.length, total, total - decided.length, widest);
  const found = !lacking && estimated;
  const isComplete = decided.length === total;
  const range = ([, low, high]) => (isComplete ? "" : `${percent(low)}–${percent(high)}`);
  const rows = CHOICES.map((name, label) => [
    [dot(name), name],
    label < sizes.length ? [`${percent(sizes[label] / (total || 1))}% `, element("small", {}, count(sizes[label]))] : "",
    count(sum(labelled.map((counts) => counts[label]))),
    ...(found ? [[element("b", {}, `${percent(found[label][0])}% `), element("small", {}, range(found[label]))]] : []),
  ]);
  fillTable("fractions", ["", "Model", "Yours", ...(found ? ["Corrected (95%)"] : [])], rows);

  const shares = found && CHOICES.map((name, label) => `${name} ${percent(found[label][0])}%${isComplete ? "" : ` (${range(found[label])})`}`).join(", ");
  const waiting = decided.filter((source) => source.decision.sample === DRAWN).length - sample.filter((source) => source.decision.sample === DRAWN).length;
  const basis = `random sample of ${count(sample.length)} of the ${count(total)} sources`;
  let advice = `The model's counts include its mistakes. For fractions to quote, review a random sample (${count(lacking)} or more).`;
  if (found && isComplete) advice = `All ${count(total)} sources are labelled: quote the corrected fractions.`;
  else if (found) advice = `Quote the corrected fractions, from a ${basis}. About ${count(moreToHalve(sample.length, total))} more would halve the intervals.`;
  else if (estimated) advice = `A ${basis} is too small for fractions to quote. Decide about ${count(lacking)} more.`;
  $("advice").textContent = advice + (waiting ? ` Another ${count(waiting)} will count once you decide the first open card of the sample.` : "");

  $("found").textContent = !found
    ? `The model labelled ${data.classes.map((name, label) => `${count(sizes[label])} ${name}`).join(", ")}. These counts are not corrected for its mistakes.`
    : isComplete
      ? `We inspected them all, and found ${shares}.`
      : `We inspected a random sample of ${count(sample.length)}, and post-stratified it by the model's label. The fractions among all ${count(total)}, with 95% score intervals, are ${shares}.`;
  const precision = found ? `±${percent(widest / 2)}%` : `about ${count(lacking)} to go`;
  const outside = isDrawnOrder() && !isSampling() ? "A filter or search is on: decisions miss the random sample" : "";
  $("gap").textContent = outside || (waiting > 0 ? `${plural(waiting, "decision")} wait for a skipped card of the sample` : "");
  $("gap").hidden = !$("gap").textContent;
  $("progress").textContent = estimated && !isComplete ? `sample ${count(sample.length)}, ${precision}` : "";
}

function describeConflicts() {
  const conflicts = sources.filter(isInConflict);
  const overruled = conflicts.filter((source) => ownDecision(source) && ownDecision(source).label !== labelOf(source)).length;
  const yours = overruled ? `, which on ${count(overruled)} of them is not yours` : "";
  return conflicts.length ? `Reviewers are in conflict on ${plural(conflicts.length, "source")}. All their decisions are kept, and the latest stands${yours}.` : "";
}

function showTotals() {
  const ok = drawn.filter((source) => statusOf(source) === "ok").length;
  for (const place of document.querySelectorAll(".classified")) place.textContent = plural(drawn.length, "distinct source");
  $("accepted").textContent = count(ok);
  $("quoted").textContent = view.threshold === null ? $("quoted").dataset.own : ` of ${view.threshold}`;
}
