"use strict";
const LOW_SCORE = 0.5;
const PAGE_SIZE = 100;
const INITIAL_METHOD_COUNT = 4;
const MAX_LISTED_CITATIONS = 12;
const STATUS_PREFIX = /^(verified|contradicted|unverified): /; // starts grounding's reason for a step

const getById = (id) => document.getElementById(id);
const data = JSON.parse(getById("data").textContent);
const methods = Object.keys(data.methods);
const visibleMethods = new Set(methods.slice(-INITIAL_METHOD_COUNT));
let selectedQuestion = null;

const FILTERS = {
  all: () => true,
  wrong: (output) => output.trace && !output.isCorrect,
  unparsed: (output) => !output.trace,
  ungrounded: (output) => output.isCorrect && isLowScore(output.scores.grounding),
};

// String children become text nodes, so that no data is ever parsed as markup.
function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child !== null) node.append(child);
  return node;
}

const createRow = (tag, cells) => createElement("tr", {}, cells.map((cell) => createElement(tag, {}, cell)));
const formatScore = (value) => value?.toFixed(2) ?? "–";
const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const isLowScore = (value) => value !== null && value < LOW_SCORE;
const getItemIndex = (citation) => (Array.isArray(citation) ? citation[0] : citation - 1);
const findCitedElement = (citation) => getById(`citation-${citation}`);
const getSelectedEvidence = () => data.evidence[selectedQuestion.evidenceIndex];

function createVerdict(output) {
  const text = output.isCorrect ? "right" : output.trace ? "wrong" : "broken format";
  return createElement("span", { className: output.isCorrect ? "pass" : "fail" }, text);
}

// The list of questions.

function renderQuestionList() {
  const list = getById("list");
  const searchText = getById("search").value.toLowerCase();
  const matchesFilter = (output) =>
    output.method === getById("filter-method").value && FILTERS[getById("filter").value](output);
  const matches = data.questions.filter(
    (q) => q.outputs.some(matchesFilter) && `${q.id} ${q.question}`.toLowerCase().includes(searchText));

  function appendPage(start) {
    for (const question of matches.slice(start, start + PAGE_SIZE)) {
      const output = question.outputs.find(matchesFilter);
      const note = createElement("small", {}, createVerdict(output), ` · grounding ${formatScore(output.scores.grounding)}`);
      const entry = createElement("button", { onclick: () => selectQuestion(entry, question) }, question.question, note);
      list.append(entry);
    }
    if (start + PAGE_SIZE >= matches.length) return;
    const moreButton = createElement("button", { id: "more" }, "Show more");
    moreButton.onclick = () => { moreButton.remove(); appendPage(start + PAGE_SIZE); };
    list.append(moreButton);
  }

  getById("count").textContent = `${matches.length} of ${data.questions.length} questions`;
  list.replaceChildren();
  appendPage(0);
  selectQuestion(list.firstChild, matches[0]);
}

function selectQuestion(entry, question) {
  getById("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  entry?.setAttribute("aria-current", "true");
  selectedQuestion = question;
  renderQuestion();
}

function renderQuestion() {
  const question = selectedQuestion;
  getById("question").textContent = question?.question ?? "No question matches.";
  for (const id of ["gold", "evidence", "outputs"]) getById(id).replaceChildren();
  if (!question) return;
  const goldCitations = question.gold.citations;
  const outputs = question.outputs.filter((output) => visibleMethods.has(output.method));
  const steps = outputs.flatMap((output) => output.trace?.steps ?? []);
  const citedIndices = new Set([question.gold, ...steps].flatMap((step) => step.citations.map(getItemIndex)));
  getById("gold").append(`Gold answer: ${question.answer} · ${question.id}`,
    goldCitations.length ? " · gold evidence is marked in blue" : "");
  getById("evidence").append(...getSelectedEvidence().sections.map((section) => createSection(section, citedIndices)));
  getById("outputs").append(...outputs.map(createOutputCard));
  for (const citation of goldCitations) findCitedElement(citation)?.classList.add("gold");
}

// The evidence: a section is one table, or all the documents.

function createSection({ title, headers, offset, itemCount, previewCount, items }, citedIndices) {
  const entries = Object.entries(items)
    .map(([index, item]) => [Number(index), item])
    .filter(([index]) => index < offset + previewCount || citedIndices.has(index));
  const omittedCount = itemCount - entries.length;
  const content = headers
    ? createElement("table", {},
      createElement("caption", {}, title),
      createElement("thead", {}, createRow("th", ["", ...headers])),
      createElement("tbody", {}, entries.map(createTableRow)))
    : entries.map(createDocument);
  const note = omittedCount ? `and ${formatCount(omittedCount, `more ${getSelectedEvidence().itemName}`)}` : "";
  return createElement("section", {}, content, createElement("small", { className: "omitted" }, note));
}

function createTableRow([index, cells]) {
  return createElement("tr", { className: "item", itemIndex: index },
    createElement("th", {}, String(index)),
    cells.map((cell, column) => createElement("td", { id: `citation-${index},${column}` }, cell)));
}

function createDocument([index, [title, text]]) {
  return createElement("p", { id: `citation-${index + 1}`, className: "item document", itemIndex: index },
    createElement("b", {}, `[${index + 1}] ${title} `), text);
}

function highlightStep(button, output, step) {
  document.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", "false");
  button.setAttribute("aria-pressed", "true");
  for (const node of document.querySelectorAll(".highlighted")) node.classList.remove("highlighted");
  const visibleIndices = output.visibleIndices && new Set(output.visibleIndices);
  for (const item of getById("evidence").querySelectorAll(".item")) {
    item.classList.toggle("not-in-prompt", Boolean(visibleIndices) && !visibleIndices.has(item.itemIndex));
  }
  const nodes = step.citations.map(findCitedElement).filter(Boolean);
  for (const node of nodes) node.classList.add("highlighted");
  nodes[0]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// The outputs: one card for each method.

function formatCitations({ citations, omittedItemCount }) {
  if (!citations.length) return "cites nothing";
  if (citations.length <= MAX_LISTED_CITATIONS && !omittedItemCount) {
    return citations.map((c) => `[${c}]${findCitedElement(c) ? "" : " (does not exist)"}`).join(" ");
  }
  const { itemName } = getSelectedEvidence();
  const existing = citations.filter(findCitedElement);
  const invalidCount = citations.length - existing.length;
  return `cites ${formatCount(new Set(existing.map(getItemIndex)).size, itemName)} shown above`
    + (omittedItemCount ? ` and ${formatCount(omittedItemCount, `more ${itemName}`)}` : "")
    + (invalidCount ? `; ${formatCount(invalidCount, "invalid citation")}` : "");
}

function createStepNote([label, { value, reason }]) {
  const [prefix = "", status] = reason.match(STATUS_PREFIX) ?? [];
  return createElement("small", { className: !status && isLowScore(value) ? "fail" : "" },
    status ? createElement("span", { className: `badge ${status}` }, status) : null,
    `${label} ${formatScore(value)}: ${reason.slice(prefix.length)}`);
}

function createStepButton(output, step, index) {
  const results = Object.entries(output.stepResults).map(([name, steps]) => [`${name} of this step`, steps[index]]);
  results.push(["step score", output.searchStepResults?.[index]]);
  const notes = results.filter(([, result]) => result).map(createStepNote);
  const button = createElement("button", { className: "step", onclick: () => highlightStep(button, output, step) },
    `${index + 1}. ${step.text}`, createElement("small", {}, formatCitations(step)), notes);
  button.setAttribute("aria-pressed", "false");
  return button;
}

function createTraceElements(output) {
  const { plan, query, steps, answer } = output.trace;
  const confidence = output.confidence === null ? "" : ` · confidence ${formatScore(output.confidence)}`;
  return [
    ...plan.map((item) => createElement("p", {}, createElement("small", {}, `Plan: ${item}`))),
    query ? createElement("pre", { className: "query" }, query) : null,
    ...steps.map((step, index) => createStepButton(output, step, index)),
    createElement("p", {}, createElement("b", {}, `Answer: ${answer}`), confidence),
  ];
}

function createOutputCard(output) {
  const scoreRows = Object.entries(output.scores).map(
    ([name, value]) => createRow("td", [name, formatScore(value), output.reasons[name] ?? ""]));
  return createElement("article", {},
    createElement("h3", {}, `${output.method} · `, createVerdict(output)),
    output.trace ? createTraceElements(output) : null,
    createElement("details", { open: !output.trace },
      createElement("summary", {}, "Raw output"), createElement("pre", {}, output.text)),
    createElement("table", { className: "scores" }, scoreRows));
}

// The controls.

function formatEstimate(estimate) {
  if (!estimate) return "";
  const { mean, low, high } = estimate;
  return formatScore(mean) + (low === null ? "" : ` [${formatScore(low)}, ${formatScore(high)}]`);
}

function renderMethods() {
  const measures = [...new Set(methods.flatMap((method) => Object.keys(data.methods[method])))];
  getById("summary").append(createElement("table", {},
    createRow("th", ["mean [95% interval]", ...methods]),
    measures.map((measure) => createRow("td", [measure, ...methods.map((m) => formatEstimate(data.methods[m][measure]))]))));
  for (const method of methods) {
    const checkbox = createElement("input", { type: "checkbox", checked: visibleMethods.has(method) });
    checkbox.onchange = () => { visibleMethods[checkbox.checked ? "add" : "delete"](method); renderQuestion(); };
    getById("methods").append(createElement("label", {}, checkbox, ` ${method}`));
    getById("filter-method").append(createElement("option", { value: method, selected: true }, method));
  }
}

renderMethods();
for (const id of ["search", "filter", "filter-method"]) getById(id).oninput = renderQuestionList;
getById("filter-method").onchange = ({ target }) => {
  const checkbox = getById("methods").querySelectorAll("input")[target.selectedIndex];
  if (!checkbox.checked) checkbox.click();
};
getById("list").onkeydown = (event) => {
  const sibling = event.target[{ ArrowDown: "nextSibling", ArrowUp: "previousSibling" }[event.key]];
  if (!sibling) return;
  event.preventDefault();
  sibling.focus();
  sibling.click();
};
renderQuestionList();
