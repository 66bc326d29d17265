// Reads the workbooks that its arguments name with ExcelJS and read-excel-file, and prints what each finds, as JSON.
//
// For each reader and file it gives the rows of the first sheet, and the description if the reader can tell it.
// A cell is its kind and its value: "text abc", "number 1.5", "bool true", "time MILLISECONDS_SINCE_1970" or "empty".
const ExcelJS = require("exceljs");
const { readSheet } = require("read-excel-file/node");

function show(value) {
  if (value === null || value === undefined) return "empty";
  if (value instanceof Date) return `time ${value.getTime()}`;
  if (value.richText) return show(value.richText.map((run) => run.text).join(""));
  return `${{ string: "text", number: "number", boolean: "bool" }[typeof value]} ${value}`;
}

const cellsOf = (row) => Array.from(row.values.slice(1), show);

const readers = {
  async ExcelJS(path) {
    const book = await new ExcelJS.Workbook().xlsx.readFile(path);
    const rows = [];
    book.worksheets[0].eachRow({ includeEmpty: true }, (row) => rows.push(cellsOf(row)));
    return { rows, description: book.description };
  },
  async "read-excel-file"(path) {
    const rows = await readSheet(path, { trim: false });
    return { rows: rows.map((row) => row.map(show)) };
  },
};

async function main() {
  const results = {};
  for (const [name, read] of Object.entries(readers)) {
    results[name] = [];
    for (const path of process.argv.slice(2)) results[name].push(await read(path));
  }
  console.log(JSON.stringify(results));
}

main();
