// Putting sources in the order of a column.
const BY = "by ";
const columnOf = (order) => order.slice(BY.length);

// For each order, what gives a source's value. A column holds its values, or else a source's key.
const columnOrders = new Map();
for (const [name, held] of data.columns) {
  if (Array.isArray(held)) {
    columnOrders.set(BY + name, (source) => held[source.place]);
  } else {
    columnOrders.set(BY + name, (source) => source[held]);
  }
}

// Numbers from the highest down and text from A, with empty cells and artefacts last either way.
function sortedBy(order, isReversed) {
  const cellOf = columnOrders.get(order);
  const isLast = (source) => (cellOf(source) ?? null) === null || !source.counted;
  const direction = isReversed ? -1 : 1;
  const compare = (a, b) => (typeof a === "number" ? ascending(b, a) : ascending(a, b));
  const sorted = sources.filter((source) => !isLast(source));
  sorted.sort((a, b) => direction * compare(cellOf(a), cellOf(b)));
  return [...sorted, ...sources.filter(isLast)];
}
