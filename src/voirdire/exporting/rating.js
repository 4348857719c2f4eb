"use strict";
// A case's text reaches the page only through textContent, so it can never become markup.

const { key, rater, cases } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const STORAGE_KEY = `voirdire-${key}`;
const NUMBERED = /^(\d+) \|(?: |$)/;
const BARRED = /^\|(?: |$)/;
// These would make code read in another order than it runs.
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;

const blank = () => ({ name: "", position: 0, answers: {} });
let state = stored() ?? blank();
let position = state.position;

function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

// Starts from what is stored, so that a second tab does not erase the first one's answers.
function update(change) {
  state = stored() ?? state;
  change(state);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(state));
  } catch {
    byId("unsaved").hidden = false;
  }
}

function add(parent, tag, className = "", text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text.replace(DIRECTION_MARKS, (mark) => `<U+${mark.charCodeAt(0).toString(16)}>`);
  return child;
}

// Runs of code lines and of barred lines, and each other line alone.
function blocksOf(prompt) {
  const blocks = [];
  for (const line of prompt.split("\n")) {
    const kind = NUMBERED.test(line) ? "code" : BARRED.test(line) ? "material" : "harness";
    const last = blocks[blocks.length - 1];
    if (kind !== "harness" && last?.kind === kind) last.lines.push(line);
    else blocks.push({ kind, lines: [line] });
  }
  return blocks;
}

function drawCase(prompt) {
  const page = byId("case");
  page.replaceChildren();
  let parent = page;
  let heading = "";
  for (const { kind, lines } of blocksOf(prompt)) {
    if (kind === "code") {
      const listing = add(parent, "div", "code");
      for (const line of lines) {
        add(listing, "span", "number", line.match(NUMBERED)[1]);
        add(listing, "code", "", line.replace(NUMBERED, ""));
      }
    } else if (kind === "material") {
      const text = lines.map((line) => line.replace(BARRED, "")).join("\n");
      add(parent, "blockquote", heading === "Visible tests" ? "fixed" : "", text);
    } else {
      // Only the harness writes a line without a bar, so a speech cannot open a box of evidence.
      const [line] = lines;
      if (line.startsWith("Verified")) parent = add(page, "div", "verified");
      else if (!/^(Outcome:|- )/.test(line)) parent = page;
      if (/^#+ /.test(line)) {
        heading = line.replace(/^#+ /, "");
        add(page, "h2", "", heading);
      } else if (line) {
        add(parent, "p", /^(- |\d+\. |\s)/.test(line) ? "entry" : "", line);
      }
    }
  }
}

function drawProgress() {
  const answered = cases.filter(({ id }) => id in state.answers).length;
  byId("place").textContent = `Case ${position + 1} of ${cases.length}`;
  byId("answered").textContent = `${answered} answered`;
  byId("progress").value = answered / cases.length;
  byId("finished").hidden = answered < cases.length;
  byId("save").disabled = answered === 0;
  byId("previous").disabled = position === 0;
  byId("next").disabled = answered === cases.length && position === cases.length - 1;
  byId("slider").classList.toggle("unset", !(cases[position].id in state.answers));
}

function show(index) {
  position = index;
  update((saved) => (saved.position = index));
  const { id, prompt } = cases[position];
  drawCase(prompt);
  byId("probability").value = state.answers[id] ?? "";
  byId("slider").value = state.answers[id] ?? 0.5;
  byId("invalid").hidden = true;
  byId("name").value = state.name;
  drawProgress();
  scrollTo(0, 0);
}

function record() {
  const field = byId("probability");
  const { id } = cases[position];
  const given = field.validity.valid && field.value !== "";
  update((saved) => (given ? (saved.answers[id] = field.valueAsNumber) : delete saved.answers[id]));
  byId("invalid").hidden = field.validity.valid;
  if (given) byId("slider").value = field.value;
  drawProgress();
}

function next() {
  if (!byId("probability").validity.valid) return;
  const skipped = cases.findIndex(({ id }) => !(id in state.answers));
  if (position + 1 < cases.length) show(position + 1);
  else if (skipped >= 0) show(skipped);
}

// A case that was passed over gets an empty row, so that skipping the hard ones shows in the report.
function save() {
  update(() => {});
  // A spreadsheet would run a name that starts like a formula.
  const name = state.name.replace(/^[\s=+\-@]+/, "").trim() || rater;
  const last = cases.map(({ id }) => id in state.answers).lastIndexOf(true);
  const rows = cases.slice(0, last + 1).map(({ id }) => `${id},"${name.replaceAll('"', '""')}",${state.answers[id] ?? ""}\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["id,judge,verdict\n", ...rows], { type: "text/csv" }));
  link.download = `answers-${name.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
}

function startAgain() {
  if (!confirm("Erase this browser's answers to these cases?")) return;
  update((saved) => Object.assign(saved, blank()));
  show(0);
}

byId("name").placeholder = rater;
byId("name").addEventListener("input", () => update((saved) => (saved.name = byId("name").value)));
byId("probability").addEventListener("input", record);
// A click without a drag fires no input event when it lands on the slider's resting place.
for (const event of ["input", "click"]) {
  byId("slider").addEventListener(event, () => {
    byId("probability").value = byId("slider").value;
    record();
  });
}
byId("answer").addEventListener("submit", (event) => {
  event.preventDefault();
  next();
});
byId("previous").addEventListener("click", () => show(position - 1));
byId("save").addEventListener("click", save);
byId("again").addEventListener("click", startAgain);
show(position);
