// The class fractions from a random sample. estimate.py explains it, and a test holds them equal.
const Z_SQUARED = 1.959964 ** 2;
const FEWEST_IN_STRATUM = 5;
const BISECTIONS = 32;
const FIRST_BISECTION_STEP = 16;

const sumOf = (some, amountOf) => sum(some.map(amountOf));

// The last of each stratum's counts is of what turned out to be no galaxy.
function amongGalaxies(sizes, sampled, labelled, added) {
  const real = (counts) => counts.slice(0, -1);
  const realShare = (strata) => sum(strata.flatMap(real)) / sum(strata.flat());
  const usualShare = sum(sampled.flat()) ? realShare(sampled) : 1;
  const galaxies = sizes.map((size, stratum) => {
    const unlabelled = size - sum(labelled[stratum]);
    const share = sum(sampled[stratum]) ? realShare([sampled[stratum]]) : usualShare;
    const expected = Math.max(Math.round(unlabelled * share), Math.min(unlabelled, 1));
    return sum(real(labelled[stratum])) + expected;
  });
  const found = estimate(galaxies, sampled.map(real), labelled.map(real));
  if (!found) {
    return null;
  }
  const total = sum(galaxies);
  const withAdded = (share, label) => (total * share + added[label]) / (total + sum(added));
  return found.map((shares, label) => shares.map((share) => withAdded(share, label)));
}

// Gives [best, low, high] for each class, or null if nothing can be said.
function estimate(sizes, sampled, labelled) {
  const total = sum(sizes);
  const forEachClass = (amountOf) => labelled[0].map((_, label) => amountOf(label));
  const known = forEachClass((label) => sumOf(labelled, (counts) => counts[label]));
  const all = sizes.map((size, index) => ({
    size,
    counts: sampled[index],
    labelled: labelled[index],
  }));
  const whole = all.filter((stratum) => sum(stratum.labelled) === stratum.size);
  const open = all.filter((stratum) => !whole.includes(stratum));
  if (!open.length) {
    return total ? known.map((number) => Array(3).fill(number / total)) : null;
  }
  if (!open.some(sampleSizeOf)) {
    return null;
  }

  const shortfall = forEachClass(() => 0);
  const strata = [];
  for (const members of pools(open)) {
    const counts = forEachClass((label) => sumOf(members, (one) => one.counts[label]));
    const size = sumOf(members, (one) => one.size);
    const seen = sum(counts);
    for (const one of members) {
      shortfall[all.indexOf(one)] = one.size - (sampleSizeOf(one) * size) / seen;
    }
    strata.push({
      size,
      shares: counts.map((number) => number / seen),
      spread: (size * (size - seen)) / (seen * Math.max(size - 1, 1)),
    });
  }
  const middle = forEachClass((label) => {
    const counted = sumOf(whole, (one) => one.labelled[label]);
    return counted + sumOf(strata, (one) => one.size * one.shares[label]);
  });
  const unknown = total - sum(known);
  const rest = forEachClass((label) =>
    Math.max(middle[label] + shortfall[label] - known[label], 0),
  );
  return forEachClass((label) => {
    const best = known[label] + (unknown * rest[label]) / sum(rest);
    const low = middle[label] - fall(strata, (one) => one.shares[label]);
    const high = middle[label] + fall(strata, (one) => 1 - one.shares[label]);
    const ends = [clamp(low, known[label], best), clamp(high, best, known[label] + unknown)];
    return [best, ...ends].map((number) => number / total);
  });
}

function sampleSizeOf(stratum) {
  return sum(stratum.counts);
}

// Strata of which the sample can be expected to hold too few are pooled with the largest.
function pools(strata) {
  const seen = sumOf(strata, sampleSizeOf);
  const total = sumOf(strata, (one) => one.size);
  const largest = strata
    .filter(sampleSizeOf)
    .reduce((best, one) => (one.size > best.size ? one : best));
  const isThin = (one) => !sampleSizeOf(one) || seen * one.size < FEWEST_IN_STRATUM * total;
  const pooled = strata.filter((one) => one === largest || isThin(one));
  const alone = strata.filter((one) => !pooled.includes(one));
  return [pooled, ...alone.map((one) => [one])];
}

// How far a count can fall before the score test rejects it.
function fall(strata, shareOf) {
  let logarithm = 0;
  let step = FIRST_BISECTION_STEP;
  let fallen = 0;
  for (let round = 0; round < BISECTIONS; round++) {
    const multiplier = Math.exp(logarithm);
    fallen = sumOf(strata, (stratum) => {
      const share = shareOf(stratum);
      const pull = multiplier * stratum.spread;
      const root = Math.sqrt((1 - pull) ** 2 + 4 * pull * (1 - share));
      return stratum.size * (share - (2 * share) / (1 + pull + root));
    });
    logarithm += multiplier * fallen < Z_SQUARED ? step : -step;
    step /= 2;
  }
  return fallen;
}

function moreToHalve(sample, total) {
  return Math.ceil((4 * sample * total) / (total + 3 * sample)) - sample;
}

function moreToQuote(sample, total, undecided, widest) {
  let needed = data.fewestToQuote;
  if (widest > data.widestToQuote) {
    const now = 1 / (sample + Z_SQUARED);
    const inTheEnd = 1 / (total + Z_SQUARED);
    const wanted = inTheEnd + (now - inTheEnd) * (data.widestToQuote / widest) ** 2;
    needed = Math.max(needed, Math.ceil(1 / wanted - Z_SQUARED));
  }
  return clamp(needed - sample, 0, undecided);
}
