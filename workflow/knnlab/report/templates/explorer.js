// The explorer: a list of predictions, each of which opens beside its neighbours, and a slider
// over k. report/explorer/ makes its data and its words. Users' text is only ever set as text.
//
// `data.rows` holds every row that is shown, and `row` is an index into its arrays. Each of
// `data.lists` (test rows, suspect labels, new rows) holds cases. A case is one prediction, and
// `position` is an index into its list's arrays. `caseRow` is the row of the case that is open.
// The neighbours of a case run from `neighbours.start[position]` to the next case's start. A
// neighbour whose row is -1 stands for `count` rows that are not listed one by one.
"use strict";

const ROWS_PER_PAGE = 15;
const MOST_CELL_OPTIONS = 300;
const EXCERPT_LENGTH = 80;
const SVG = "http://www.w3.org/2000/svg";

// Turns what packing.py wrote back into a typed array, as the JSON is parsed.
function unpackArray(key, value) {
  if (!value?.packedAs) return value;
  const text = atob(value.content);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new window[`${value.packedAs}Array`](bytes.buffer);
}

const data = JSON.parse(document.getElementById("explorer-data").textContent, unpackArray);
const { rows, words } = data;
const hasClasses = data.task === "classification";

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const fill = (sentence, fields) => sentence.replace(/\{(\w+)\}/g, (_, name) => fields[name]);
const joinSentences = (sentences) => sentences.join(" ").replaceAll("。 ", "。");
const range = (start, stop) => Array.from({ length: stop - start }, (_, i) => start + i);
// A column of labels is stored as its distinct `names`, and a `code` for each entry.
const getName = (labels, position) => labels.names[labels.code[position]];
const formatCount = (count) => count.toLocaleString("en");
const formatShare = (share) => (Number.isNaN(share) ? "" : `${(100 * share).toFixed(1)}%`);
const formatNumber = (value, digits) => (Number.isNaN(value) ? "" : `${+value.toPrecision(digits)}`);

// What a row holds

function formatValue(column, value) {
  if (Number.isNaN(value)) return "";
  if (column.kind === "category") return column.categories[value] ?? "?";
  if (column.kind !== "date") return formatNumber(value, rows.values.BYTES_PER_ELEMENT > 4 ? 12 : 7);
  // A date is a number of days since 1970.
  const moment = new Date(Math.round(value * 86400) * 1000).toISOString();
  return moment.replace("T", " ").replace(/( 00:00:00)?\.000Z/, "");
}

function makeValueCells(row, caseRow) {
  return rows.columns.map((column, i) => {
    const value = rows.values[row * rows.columns.length + i];
    const caseValue = rows.values[caseRow * rows.columns.length + i];
    const differs = Math.abs(value - caseValue) > (column.kind === "category" ? 0 : column.spread);
    const text = formatValue(column, value);
    return make("td", {}, differs ? make("mark", {}, text) : text);
  });
}

function drawImage(row) {
  const [height, width, channels] = rows.shape;
  const canvas = make("canvas", { width, height, role: "img", "aria-label": rows.number[row] });
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const start = (row * width * height + pixel) * channels;
    for (let i = 0; i < 3; i++) image.data[4 * pixel + i] = rows.values[start + (i % channels)];
    image.data[4 * pixel + 3] = 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawSeries(row, caseRow) {
  const [channels, length] = rows.shape;
  const getPoints = (each, channel) => {
    const start = (each * channels + channel) * length;
    return Array.from(rows.values.subarray(start, start + length)).filter(Number.isFinite);
  };
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 200 ${50 * channels}`);
  svg.setAttribute("class", "warping");
  svg.setAttribute("aria-hidden", "true");
  for (const channel of range(0, channels)) {
    const curves = { mistake: getPoints(caseRow, channel) };
    if (row !== caseRow) curves.neighbour = getPoints(row, channel);
    const all = Object.values(curves).flat();
    const top = Math.max(...all);
    const span = top - Math.min(...all) || 1;
    for (const [name, points] of Object.entries(curves)) {
      const place = (value, i) => [(200 * i) / length, 50 * channel + 2 + (46 * (top - value)) / span];
      const path = svg.appendChild(document.createElementNS(SVG, "path"));
      path.setAttribute("class", name);
      path.setAttribute("d", `M${points.map(place).join(" ")}`);
    }
  }
  return svg;
}

function drawRow(row, caseRow) {
  return rows.kind === "image" ? drawImage(row) : drawSeries(row, caseRow);
}

const isDrawn = rows.kind === "image" || rows.kind === "series";
const makeWordsCell = (...content) => make("td", { class: "words" }, ...content);

// One case beside its neighbours

// Returns a row's line of the table, followed by a second line if the row is a document.
function makeNeighbourLines(row, caseRow, [name, label, distance, share]) {
  const line = make("tr", row === caseRow ? { class: "own" } : {}, makeWordsCell(name));
  if (isDrawn) line.append(make("td", { class: "drawing" }, row < 0 ? "" : drawRow(row, caseRow)));
  line.append(makeWordsCell(label), make("td", {}, distance), make("td", {}, share));
  if (row < 0) return [line];
  line.append(...rows.identifiers.map((column) => makeWordsCell(column.cells[row])));
  if (rows.kind === "values") line.append(...makeValueCells(row, caseRow));
  if (rows.kind !== "text") return [line];
  line.classList.add("joined");
  const text = make("div", { class: "document", tabindex: 0 }, rows.texts[row]);
  return [line, make("tr", {}, make("td", { colspan: line.cells.length }, text))];
}

function tabulateNeighbours(list, position) {
  const { neighbours } = list;
  const caseRow = list.row[position];
  const actual = list.actual ? getName(list.actual, position) : "";
  const lines = makeNeighbourLines(caseRow, caseRow, [words.thisRow, actual, "", ""]);
  for (const i of range(neighbours.start[position], neighbours.start[position + 1])) {
    const row = neighbours.row[i];
    const cells = [
      row < 0 ? fill(words.more, { n: formatCount(neighbours.count[i]) }) : rows.number[row],
      getName(neighbours.label, i),
      row < 0 ? "" : formatNumber(neighbours.distance[i], 4),
      formatShare(neighbours.share[i]),
    ];
    lines.push(...makeNeighbourLines(row, caseRow, cells));
  }
  const makeWordsTitle = (title) => make("th", { class: "words" }, title);
  const header = make("tr", {}, makeWordsTitle(words.row), ...(isDrawn ? [make("td")] : []));
  header.append(makeWordsTitle(words.label), make("th", {}, words.distance), make("th", {}, words.share));
  header.append(...rows.identifiers.map((column) => makeWordsTitle(column.name)));
  header.append(...(rows.columns ?? []).map((column) => make("th", {}, column.name)));
  const table = make("table", {}, make("thead", {}, header), make("tbody", {}, ...lines));
  return make("div", { class: "scroll", tabindex: 0 }, table);
}

function describeTotals({ neighbours }, position) {
  const totals = new Map();
  for (const i of range(neighbours.start[position], neighbours.start[position + 1])) {
    const label = getName(neighbours.label, i);
    totals.set(label, (totals.get(label) ?? 0) + neighbours.share[i]);
  }
  const largestFirst = [...totals].sort((a, b) => b[1] - a[1]);
  const parts = largestFirst.map(([label, share]) => `${label} (${formatShare(share)})`);
  return fill(words.totals, { totals: parts.join(words.separator) });
}

function openCase(list, position) {
  const title = fill(words[`${list.name}Title`], {
    row: rows.number[list.row[position]],
    actual: list.actual && getName(list.actual, position),
    predicted: getName(list.predicted, position),
  });
  const notes = [
    list.isRejected[position] && words.rejectedNote,
    words[`${list.name}Note`],
    hasClasses && describeTotals(list, position),
    words[`${rows.kind}Note`],
  ];
  const dialog = make("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  dialog.append(
    make("button", { class: "close", onclick: () => dialog.close() }, words.close),
    make("h3", {}, title),
    make("p", {}, joinSentences(notes.filter(Boolean))),
    tabulateNeighbours(list, position),
  );
  document.getElementById("explorer").append(dialog);
  dialog.showModal();
}

// The list of cases

// Each column has a title, the content of a case's cell, and the key by which it is sorted.
function listColumns(list) {
  const getNumber = (i) => rows.number[list.row[i]];
  const makeOpener = (i) => {
    const label = fill(words.open, { row: getNumber(i) });
    return make("button", { "aria-label": label, onclick: () => openCase(list, i) }, getNumber(i));
  };
  const describeText = (title, getText) => ({ title, show: getText, key: getText, isText: true });
  const describeLabels = (title, labels) => ({
    ...describeText(title, (i) => getName(labels, i)),
    ...(data.task === "regression" && { key: (i) => labels.code[i], isText: false }),
  });
  // A column without any positive number, such as the split when there is only one, is left out.
  const describeNumbers = (title, values, format) =>
    values.some((value) => value > 0) && { title, show: (i) => format(values[i]), key: (i) => values[i] };
  const predicted = describeLabels(words[list.name === "suspects" ? "suggested" : "predicted"], list.predicted);
  const markRejected = (i) => `${predicted.show(i)}${list.isRejected[i] ? ` (${words.rejected})` : ""}`;
  return [
    { title: words.row, show: makeOpener, key: getNumber },
    describeNumbers(words.split, list.split, String),
    list.actual && describeLabels(words[list.name === "suspects" ? "label" : "actual"], list.actual),
    { ...predicted, show: markRejected },
    describeNumbers(words.measure, list.measure, hasClasses ? formatShare : (value) => formatNumber(value, 4)),
    describeNumbers(words.novelty, list.novelty, (value) => value.toFixed(2)),
    ...rows.identifiers.map((column) => describeText(column.name, (i) => column.cells[list.row[i]])),
    rows.kind === "text" && { show: (i) => rows.texts[list.row[i]].slice(0, EXCERPT_LENGTH), isText: true },
    isDrawn && { show: (i) => drawRow(list.row[i], list.row[i]), isDrawing: true },
  ].filter(Boolean);
}

// Each option is a pair of its text and the value that `getChoice` returns for it.
function makeSelect(name, title, options, onchange) {
  const select = make("select", { name, onchange }, ...options.map(([text], i) => new Option(text, i)));
  const label = make("label", {}, title, select);
  return { label, getChoice: () => options[select.selectedIndex][1] };
}

// Each filter is a control, and the test of a case that it is now set to.
function makeFilters(list, onchange) {
  const positions = range(0, list.row.length);
  const any = [words.all, () => true];
  const getLabels = (i) => [list.actual && getName(list.actual, i), getName(list.predicted, i)];
  const filters = [];
  if (data.task !== "regression") {
    const split = (name) => (hasClasses ? [name] : name.split(";"));
    const names = new Set([...(list.actual?.names ?? []), ...list.predicted.names].flatMap(split));
    const has = (name) => (i) => getLabels(i).some((label) => label && split(label).includes(name));
    const options = [...names].map((name) => [name, has(name)]);
    filters.push(makeSelect("class", words[hasClasses ? "class" : "label"], [any, ...options], onchange));
  }
  if (list.name === "test" && data.task !== "regression") {
    const options = [any, [words.mistakes, (i) => list.isWrong[i]], [words.correct, (i) => !list.isWrong[i]]];
    filters.push(makeSelect("show", words.show, options, onchange));
  }
  if (list.name === "test" && hasClasses) {
    const getCell = (i) => list.actual.code[i] * list.predicted.names.length + list.predicted.code[i];
    const cells = new Map();
    for (const i of positions) {
      if (!cells.has(getCell(i))) cells.set(getCell(i), []);
      cells.get(getCell(i)).push(i);
    }
    const options = [...cells].slice(0, MOST_CELL_OPTIONS).map(([cell, members]) => {
      const [actual, predicted] = getLabels(members[0]);
      const text = fill(words.cellOption, { actual, predicted, n: formatCount(members.length) });
      return [text, (i) => getCell(i) === cell];
    });
    filters.push(makeSelect("cell", words.cell, [any, ...options], onchange));
  }

  const input = make("input", { type: "search", oninput: onchange });
  const matches = (wanted) => (i) => {
    const row = list.row[i];
    const texts = [...getLabels(i), ...rows.identifiers.map((column) => column.cells[row]), rows.texts?.[row]];
    return `${rows.number[row]}` === wanted || texts.some((text) => text?.toLowerCase().includes(wanted));
  };
  const getChoice = () => (input.value.trim() ? matches(input.value.trim().toLowerCase()) : any[1]);
  return [{ label: make("label", {}, words.search, input), getChoice }, ...filters];
}

function showList(list, container) {
  const columns = listColumns(list);
  const compareTexts = new Intl.Collator(undefined, { numeric: true }).compare;
  const order = range(0, list.row.length);
  const body = make("tbody");
  const status = make("span", { role: "status" });
  let matching = order;
  let first = 0;

  const getClass = (column) => (column.isDrawing ? "drawing" : column.isText ? "words" : "");
  function showPage(start) {
    first = Math.max(0, start < matching.length ? start : first);
    const shown = matching.slice(first, first + ROWS_PER_PAGE);
    const makeCell = (column, i) => make("td", { class: getClass(column) }, column.show(i));
    body.replaceChildren(...shown.map((i) => make("tr", {}, ...columns.map((column) => makeCell(column, i)))));
    const [from, last, n] = [first + 1, first + shown.length, matching.length].map(formatCount);
    status.textContent = shown.length ? fill(words.range, { first: from, last, n }) : words.noMatch;
  }

  function applyFilters() {
    const tests = filters.map((filter) => filter.getChoice());
    matching = order.filter((i) => tests.every((test) => test(i)));
    first = 0;
    showPage(0);
  }

  function sortBy(column, title) {
    const sign = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of title.parentNode.children) other.removeAttribute("aria-sort");
    title.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = column.isText ? compareTexts : (a, b) => a - b;
    order.sort((a, b) => sign * compare(column.key(a), column.key(b)));
    applyFilters();
  }

  const titles = columns.map((column) => {
    const title = make(column.key ? "th" : "td", { class: getClass(column) });
    if (column.key) title.append(make("button", { onclick: () => sortBy(column, title) }, column.title));
    return title;
  });
  const filters = makeFilters(list, applyFilters);
  container.replaceChildren(
    make("div", { class: "controls" }, ...filters.map((filter) => filter.label)),
    make("div", { class: "scroll" }, make("table", {}, make("thead", {}, make("tr", {}, ...titles)), body)),
    make(
      "div",
      { class: "controls" },
      make("button", { onclick: () => showPage(first - ROWS_PER_PAGE) }, words.previous),
      make("button", { onclick: () => showPage(first + ROWS_PER_PAGE) }, words.next),
      status,
    ),
  );
  showPage(0);
}

function showLists(container) {
  const view = make("div");
  const options = data.lists.map((list) => [words[list.name], list]);
  const chooser = makeSelect("list", words.rows, options, () => showList(chooser.getChoice(), view));
  if (options.length > 1) container.append(make("div", { class: "controls" }, chooser.label));
  container.append(view);
  showList(data.lists[0], view);
}

// The decision regions

function drawRegions(canvas, step) {
  const { resolution, predicted, points, labels, colours } = data.regions;
  const context = canvas.getContext("2d");
  const side = canvas.width / resolution;
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  for (const cell of range(0, resolution ** 2)) {
    // The suffix 40 makes a hexadecimal colour a quarter opaque.
    context.fillStyle = `${colours[predicted[step * resolution ** 2 + cell]]}40`;
    const fromTop = resolution - 1 - Math.floor(cell / resolution);
    context.fillRect((cell % resolution) * side, fromTop * side, side, side);
  }
  labels.forEach((label, i) => {
    context.fillStyle = colours[label];
    context.beginPath();
    context.arc(points[2 * i] * canvas.width, (1 - points[2 * i + 1]) * canvas.height, 5, 0, 2 * Math.PI);
    context.fill();
  });
}

function showRegions(container) {
  const { ks, selected, resolution, classes, colours, axes } = data.regions;
  const canvas = make("canvas", { width: 14 * resolution, height: 14 * resolution, role: "img" });
  const caption = make("span");
  const slider = make("input", { type: "range", min: 0, max: ks.length - 1, value: selected, oninput: update });
  function update() {
    const step = Number(slider.value);
    caption.textContent = fill(step === selected ? words.selectedK : words.k, { k: ks[step] });
    slider.setAttribute("aria-valuetext", caption.textContent);
    canvas.setAttribute("aria-label", fill(words.regions, { k: ks[step] }));
    drawRegions(canvas, step);
  }
  const legend = classes.map((name, i) => {
    const dot = make("span", { "aria-hidden": "true" }, "● ");
    dot.style.color = colours[i];
    return make("li", {}, dot, name);
  });
  const [x, y] = axes;
  const limits = { x: x.name, xLow: x.low, xHigh: x.high, y: y.name, yLow: y.low, yHigh: y.high };
  container.append(
    make("div", { class: "controls" }, make("label", {}, caption, slider)),
    canvas,
    make("p", { class: "quiet" }, fill(words.axes, limits)),
    make("ul", { class: "list" }, ...legend),
  );
  update();
}

if (data.lists.length) showLists(document.getElementById("explorer-cases"));
if (data.regions) showRegions(document.getElementById("explorer-regions"));
