// The tables and sentences that sum up the sources and the review.
const LOW = "low_confidence";

// Until the slider moves, a source is as its run left it: stacked runs may differ in threshold.
const isLow = (source) =>
  Boolean(source.label) &&
  (view.threshold === null ? source.flags.includes(LOW) : source.confidence < view.threshold);
const flagsOf = (source) => [
  ...(isLow(source) ? [LOW] : []),
  ...source.flags.filter((flag) => flag !== LOW),
];

// The run's own words on its threshold give way to the reader's.
function notesOf(source) {
  const notes = source.message?.split("; ") ?? [];
  if (view.threshold === null) return notes.join("; ");
  const isMoot = (note) =>
    note.startsWith("the confidence is below") ||
    (note.startsWith("the runner-up") && statusOf(source) === "ok");
  return [
    ...(isLow(source) ? [`the confidence is below ${view.threshold}`] : []),
    ...notes.filter((note) => !isMoot(note)),
  ].join("; ");
}

function statusOf(source) {
  if (!source.counted) return source.label ? "artefact" : source.status;
  if (view.threshold === null) return source.status;
  return isLow(source) || source.flagged ? "uncertain" : "ok";
}

function fillTable(id, headings, rows) {
  const line = (cells, tag) =>
    element(
      "tr",
      {},
      ...cells.map((cell, index) => element(index ? tag : "th", {}, ...[cell].flat())),
    );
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
    const cells =
      index < 2
        ? byClass(shown.filter((source) => statusOf(source) === status)).map(count)
        : data.classes.map(() => "");
    return [status, count(total), ...cells];
  });
  fillTable("counts", ["", "All", ...data.classes], rows);
}

// Of the sources that would be shown at some threshold: a filter on status has no coverage.
function showCoverage(some) {
  const classified = some.filter((source) => source.counted);
  const ok = classified.filter((source) => statusOf(source) === "ok").length;
  const share = percent(ok / Math.max(classified.length, 1));
  $("coverage").textContent =
    `Coverage ${share}%: ${count(ok)} of ${count(classified.length)} sources are ok, which leaves ${count(classified.length - ok)} uncertain.`;
}

// The outcomes are the classes, then Other, and then no galaxy at all.
function outcomeOf(source) {
  if (!isGalaxy(source)) return CHOICES.length;
  const index = data.classes.indexOf(labelOf(source) || source.label);
  return index < 0 ? data.classes.length : index;
}

function confusion(some) {
  const counts = data.classes.map(() => Array(CHOICES.length + 1).fill(0));
  for (const source of some) counts[data.classes.indexOf(source.label)][outcomeOf(source)] += 1;
  return counts;
}

const byOutcome = (some) => [...tally(some, outcomeOf, [...CHOICES.keys()]).values()];

// The same figures as class_fractions in fractions.py.
function fractions() {
  const galaxies = sources.filter(isGalaxy);
  const sample = randomSample();
  const decided = drawn.filter(isDecided);
  const added = byOutcome(galaxies.filter((source) => !source.counted));
  const estimated = amongGalaxies(byClass(drawn), confusion(sample), confusion(decided), added);
  const widest = Math.max(0, ...(estimated ?? []).map(([, low, high]) => high - low));
  const sampleSize = sample.filter(isGalaxy).length;
  const lacking = moreToQuote(sampleSize, galaxies.length, drawn.length - decided.length, widest);
  const drawnAmong = (some) => some.filter((source) => sampleOf(source) === DRAWN).length;
  return {
    galaxies,
    sampleSize,
    estimated,
    widest,
    lacking,
    quotable: !lacking && estimated,
    isComplete: decided.length === drawn.length,
    waiting: drawnAmong(decided) - drawnAmong(sample),
  };
}

const range = ([, low, high]) => `${percent(low)}–${percent(high)}`;

function showFractions() {
  const found = fractions();
  const { galaxies, quotable, isComplete, waiting } = found;
  const byModel = byClass(galaxies);
  const yours = byOutcome(galaxies.filter(labelOf));
  const final = byOutcome(galaxies);
  const corrected = (label) => [
    element("b", {}, `${percent(quotable[label][0])}% `),
    element("small", {}, isComplete ? "" : range(quotable[label])),
  ];
  const rows = CHOICES.map((name, label) => [
    [dot(name), name],
    label < byModel.length
      ? [
          `${percent(byModel[label] / (galaxies.length || 1))}% `,
          element("small", {}, count(byModel[label])),
        ]
      : "",
    count(yours[label]),
    count(final[label]),
    ...(quotable ? [corrected(label)] : []),
  ]);
  fillTable(
    "fractions",
    ["", "Model", "Yours", "Final", ...(quotable ? ["Corrected (95%)"] : [])],
    rows,
  );
  $("advice").textContent = adviceOn(found);
  showMethods(found);

  const outside =
    isDrawnOrder() && !isSampling()
      ? "A filter or search is on: decisions miss the random sample"
      : "";
  $("gap").textContent =
    outside ||
    (waiting > 0 ? `${plural(waiting, "decision")} wait for a skipped card of the sample` : "");
  $("gap").hidden = !$("gap").textContent;
  const precision = quotable
    ? `±${percent(found.widest / 2)}%`
    : `about ${count(found.lacking)} to go`;
  $("progress").textContent =
    found.estimated && !isComplete ? `sample ${count(found.sampleSize)}, ${precision}` : "";
}

function adviceOn({ galaxies, sampleSize, estimated, lacking, quotable, isComplete, waiting }) {
  const total = galaxies.length;
  const basis = `random sample of ${count(sampleSize)} of the ${count(total)} sources`;
  const sentences = [];
  if (quotable && isComplete)
    sentences.push(`All ${count(total)} sources are labelled: quote the corrected fractions.`);
  else if (quotable)
    sentences.push(
      `Quote the corrected fractions, from a ${basis}. About ${count(moreToHalve(sampleSize, total))} more would halve the intervals.`,
    );
  else if (estimated)
    sentences.push(
      `A ${basis} is too small for fractions to quote. Decide about ${count(lacking)} more.`,
    );
  else
    sentences.push(
      `The model's counts include its mistakes. For fractions to quote, review a random sample (${count(lacking)} or more).`,
    );
  if (waiting)
    sentences.push(
      `Another ${count(waiting)} will count once you decide the first open card of the sample.`,
    );
  if (review().edits.some((one) => one.edit === "remove" || !labelOf(one.source))) {
    sentences.push(
      "Your edits are not measured yet: quote evaluate's figures, which count what is split off or classified again.",
    );
  }
  return sentences.join(" ");
}

function showMethods({ galaxies, sampleSize, quotable, isComplete }) {
  for (const place of document.querySelectorAll(".classified"))
    place.textContent = plural(galaxies.length, "distinct source");
  $("accepted").textContent = count(galaxies.filter((source) => statusOf(source) === "ok").length);
  $("quoted").textContent =
    view.threshold === null ? $("quoted").dataset.own : ` of ${view.threshold}`;
  if (!quotable) {
    const counts = byClass(galaxies).map(
      (number, label) => `${count(number)} ${data.classes[label]}`,
    );
    $("found").textContent =
      `The model labelled ${counts.join(", ")}. These counts are not corrected for its mistakes.`;
    return;
  }
  const shares = CHOICES.map(
    (name, label) =>
      `${name} ${percent(quotable[label][0])}%${isComplete ? "" : ` (${range(quotable[label])})`}`,
  ).join(", ");
  $("found").textContent = isComplete
    ? `We inspected them all, and found ${shares}.`
    : `We inspected a random sample of ${count(sampleSize)}, and post-stratified it by the model's label. The fractions among all ${count(galaxies.length)}, with 95% score intervals, are ${shares}.`;
}

function describeConflicts() {
  const conflicts = conflicted();
  const overruled = conflicts.filter(
    (source) => ownDecision(source) && ownDecision(source).label !== labelOf(source),
  ).length;
  const yours = overruled ? `, which on ${count(overruled)} of them is not yours` : "";
  return conflicts.length
    ? `Reviewers are in conflict on ${plural(conflicts.length, "source")}. All their decisions are kept, and the latest stands${yours}.`
    : "";
}
