// The tables and sentences that sum up the sources and the review.

// A cell is a text, or a list of texts and elements. The first of each row is its heading.
function fillTable(id, headings, rows) {
  function line([heading, ...cells], tag) {
    const others = cells.map((cell) => element(tag, {}, ...[cell].flat()));
    return element("tr", {}, element("th", {}, ...[heading].flat()), ...others);
  }
  $(id).replaceChildren(line(headings, "th"), ...rows.map((cells) => line(cells, "td")));
}

// The usual values come first, also if no source has them.
function tally(some, valueFor, usualValues) {
  const counts = new Map(usualValues.map((value) => [value, 0]));
  for (const source of some) {
    const value = valueFor(source);
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

const byClass = (some) => [...tally(some, (source) => source.label, data.classes).values()];

function showCounts() {
  const rows = [];
  for (const [status, total] of tally(shown, statusOf, CLASSIFIED_STATUSES)) {
    let cells = data.classes.map(() => "");
    if (CLASSIFIED_STATUSES.includes(status)) {
      cells = byClass(shown.filter((source) => statusOf(source) === status)).map(withCommas);
    }
    rows.push([status, withCommas(total), ...cells]);
  }
  fillTable("counts", ["", "All", ...data.classes], rows);
}

// Of the sources that would be shown at some threshold: a filter on status has no coverage.
function showCoverage(found) {
  const filters = view.flag === LOW ? ["label", "reviewed"] : ["label", "reviewed", "flag"];
  const classified = passing(found, filters).filter((source) => source.counted);
  const total = classified.length;
  const ok = classified.filter((source) => statusOf(source) === "ok").length;
  $("coverage").textContent =
    `Coverage ${percent(ok / Math.max(total, 1))}%: ${withCommas(ok)} of ${withCommas(total)} ` +
    `sources are ok, which leaves ${withCommas(total - ok)} uncertain.`;
}

function describeConflicts() {
  const conflicts = reviewedGalaxies().filter(isInConflict);
  if (!conflicts.length) {
    return "";
  }
  const overruled = conflicts.filter((source) => {
    const own = ownDecision(source);
    return own && own.label !== labelOf(source);
  }).length;
  const yours = overruled ? `, which on ${withCommas(overruled)} of them is not yours` : "";
  return (
    `Reviewers are in conflict on ${plural(conflicts.length, "source")}. ` +
    `All their decisions are kept, and the latest stands${yours}.`
  );
}
