// CSV that is safe to open in a spreadsheet, and that can be read after one has saved it.
// It tells Excel that the names are UTF-8.
const BYTE_ORDER_MARK = "\ufeff";
const FORMULA_START = /^(\s*[=+\-@]|[\t\r])/;
const BARE_SIGN_OR_NUMBER = /^(-+|[+-]|[+-][\d.,]+%?)$/;
const QUOTE_BEFORE_FORMULA = /^'(?=\s*[=+\-@])/;

const isFormula = (text) => FORMULA_START.test(text) && !BARE_SIGN_OR_NUMBER.test(text);
const asTyped = (cell) => cell.replace(QUOTE_BEFORE_FORMULA, "");

function csvCell(value) {
  const wouldRun = typeof value === "string" && isFormula(value);
  const text = wouldRun ? `'${value}` : String(value ?? "");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvText(rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\n`);
  return BYTE_ORDER_MARK + lines.join("");
}

// A spreadsheet may have put semicolons or tabs between the cells.
function parseCsv(text) {
  const between = /[,;\t]/.exec(text)?.[0] ?? ",";
  const quotedCell = '"([^"]*(?:""[^"]*)*)"';
  const bareCell = `([^${between}\\r\\n]*)`;
  const cellEnd = `(${between}|\\r\\n?|\\n|$)`;
  const cell = new RegExp(`(?:${quotedCell}|${bareCell})${cellEnd}`, "gy");
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    const value = quoted?.replaceAll('""', '"') ?? bare;
    rows.at(-1).push(value.trim());
    if (end !== between) {
      rows.push([]);
    }
  }
  return rows.filter((row) => row.some(Boolean));
}
