// The class fractions from a random sample. estimate.py explains it, and a test holds the two equal.
const Z_SQUARED = 1.959964 ** 2;
const FEWEST = 5;

const sum = (values) => values.reduce((total, value) => total + value, 0);

function amongGalaxies(sizes, sampled, labelled, added) {
  const real = (counts) => counts.slice(0, -1);
  const realShare = (counts) => sum(counts.flatMap(real)) / sum(counts.flat());
  const usualShare = sum(sampled.flat()) ? realShare(sampled) : 1;
  const galaxies = sizes.map((size, stratum) => {
    const unlabelled = size - sum(labelled[stratum]);
    const share = sum(sampled[stratum]) ? realShare([sampled[stratum]]) : usualShare;
    return (
      sum(real(labelled[stratum])) +
      Math.max(Math.round(unlabelled * share), Math.min(unlabelled, 1))
    );
  });
  const total = sum(galaxies);
  const found = estimate(galaxies, sampled.map(real), labelled.map(real));
  return (
    found &&
    found.map((shares, label) =>
      shares.map((share) => (total * share + added[label]) / (total + sum(added))),
    )
  );
}

function estimate(sizes, sampled, labelled) {
  const total = sum(sizes);
  const byClass = (value) => labelled[0].map((_, label) => value(label));
  const known = byClass((label) => sum(labelled.map((counts) => counts[label])));
  const all = sizes.map((size, index) => ({
    size,
    counts: sampled[index],
    labelled: labelled[index],
  }));
  const whole = all.filter((stratum) => sum(stratum.labelled) === stratum.size);
  const open = all.filter((stratum) => !whole.includes(stratum));
  if (!open.length) return total ? known.map((number) => Array(3).fill(number / total)) : null;
  if (!open.some((stratum) => sum(stratum.counts))) return null;

  const short = byClass(() => 0);
  const strata = pools(open).map((members) => {
    const counts = byClass((label) => sum(members.map((one) => one.counts[label])));
    const [size, seen] = [sum(members.map((one) => one.size)), sum(counts)];
    for (const one of members) short[all.indexOf(one)] = one.size - (sum(one.counts) * size) / seen;
    return {
      size,
      shares: counts.map((number) => number / seen),
      spread: (size * (size - seen)) / (seen * Math.max(size - 1, 1)),
    };
  });
  const middle = byClass(
    (label) =>
      sum(whole.map((one) => one.labelled[label])) +
      sum(strata.map((one) => one.size * one.shares[label])),
  );
  const unknown = total - sum(known);
  const rest = byClass((label) => Math.max(middle[label] + short[label] - known[label], 0));
  return byClass((label) => {
    const best = known[label] + (unknown * rest[label]) / sum(rest);
    const low = middle[label] - fall(strata, (one) => one.shares[label]);
    const high = middle[label] + fall(strata, (one) => 1 - one.shares[label]);
    const ends = [
      Math.min(Math.max(low, known[label]), best),
      Math.min(Math.max(high, best), known[label] + unknown),
    ];
    return [best, ...ends].map((number) => number / total);
  });
}

function moreToHalve(sample, total) {
  return Math.ceil((4 * sample * total) / (total + 3 * sample)) - sample;
}

function moreToQuote(sample, total, undecided, widest) {
  let needed = data.fewestToQuote;
  if (widest > data.widestToQuote) {
    const [now, inTheEnd] = [1 / (sample + Z_SQUARED), 1 / (total + Z_SQUARED)];
    const wanted = inTheEnd + (now - inTheEnd) * (data.widestToQuote / widest) ** 2;
    needed = Math.max(needed, Math.ceil(1 / wanted - Z_SQUARED));
  }
  return Math.min(Math.max(needed - sample, 0), undecided);
}

function pools(strata) {
  const [seen, total] = [
    sum(strata.map((one) => sum(one.counts))),
    sum(strata.map((one) => one.size)),
  ];
  const largest = strata
    .filter((one) => sum(one.counts))
    .reduce((best, one) => (one.size > best.size ? one : best));
  const joined = strata.filter(
    (one) => one === largest || !sum(one.counts) || seen * one.size < FEWEST * total,
  );
  return [joined, ...strata.filter((one) => !joined.includes(one)).map((one) => [one])];
}

function fall(strata, shareOf) {
  let [logarithm, step, fallen] = [0, 16, 0];
  for (let round = 0; round < 32; round++, step /= 2) {
    fallen = sum(
      strata.map((one) => {
        const [share, pull] = [shareOf(one), Math.exp(logarithm) * one.spread];
        return (
          one.size *
          (share - (2 * share) / (1 + pull + Math.sqrt((1 - pull) ** 2 + 4 * pull * (1 - share))))
        );
      }),
    );
    logarithm += Math.exp(logarithm) * fallen < Z_SQUARED ? step : -step;
  }
  return fallen;
}
