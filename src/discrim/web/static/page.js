// The server renders every page and every sentence. This sends forms and follows progress.
"use strict";

const form = document.querySelector("form#work");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
let edited = false;

// The server keeps the entries under a key of our choosing, so that Back finds them again.
function send(action, button) {
  const key = crypto.randomUUID();
  const usual = form.action;
  button?.setAttribute("aria-busy", "true");
  if (form.dataset.kept) history.replaceState(null, "", form.dataset.kept.replace("*", key));
  const address = new URL(action, location.href);
  address.searchParams.set("kept", key);
  form.action = address;
  form.submit();
  form.action = usual;
}

function sendByButtons() {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.submitter.getAttribute("formaction") ?? form.action, event.submitter);
  });
  // Back can restore the page just as it was left.
  addEventListener("pageshow", () => {
    for (const element of all("[aria-busy]")) element.removeAttribute("aria-busy");
  });
}

// An answer must not stand beside values that it is not about.
function dropAnswerOnEditing() {
  for (const control of all("[name^=case-]")) {
    control.addEventListener("input", () => document.querySelector("#case-answer")?.remove());
  }
}

// A link to another step or language first saves what was entered.
function keepEntriesOnLeaving() {
  form.addEventListener("input", () => (edited = true));
  for (const link of all("a[data-keep]")) {
    link.addEventListener("click", (event) => {
      if (!edited || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      send(link.dataset.keep);
    });
  }
}

// data-when="method: linear quadratic" shows an element for those choices alone.
function showWhatApplies() {
  const update = () => {
    const entries = new FormData(form);
    for (const element of all("[data-when]")) {
      const [name, values] = element.dataset.when.split(": ");
      element.hidden = !entries.getAll(name).some((value) => values.split(" ").includes(value));
    }
  };
  form.addEventListener("change", update);
  update();
}

function submitFile(input) {
  const tooLarge = input.files[0]?.size > Number(input.dataset.mostBytes);
  const field = input.closest(".field");
  all(".error", field).forEach((error) => (error.hidden = !(tooLarge && error.matches(".size"))));
  if (tooLarge) input.value = "";
  if (input.files.length) send(input.dataset.action, field.querySelector(".drop"));
}

function acceptFiles() {
  const inputs = all("input[type=file]");
  for (const input of inputs) input.addEventListener("change", () => submitFile(input));
  // A file dropped beside its target must not make the browser leave the page.
  const target = (event) =>
    event.target.closest?.(".drop")?.querySelector("input") ??
    inputs.find((input) => input.name === "data");
  const highlight = (input) =>
    inputs.forEach((each) => each.closest(".drop").classList.toggle("over", each === input));
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragleave", () => highlight(null));
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(target(event));
  });
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(null);
    const input = target(event);
    if (!input) return;
    input.files = event.dataTransfer.files;
    submitFile(input);
  });
}

// The group and the weights cannot be predictors, and each group column has its own values.
function followColumnRoles() {
  const { group, weights } = form.elements;
  if (!group) return;
  const markRoles = () => {
    for (const row of all("tr[data-column]")) {
      row.classList.toggle("is-group", row.dataset.column === group.value);
      row.classList.toggle("is-weights", row.dataset.column === weights.value);
    }
  };
  markRoles();
  weights.addEventListener("change", markRoles);
  group.addEventListener("change", async () => {
    markRoles();
    const values = document.querySelector("#group-values");
    const column = group.value;
    const response = await fetch(`${values.dataset.source}&group=${encodeURIComponent(column)}`);
    const html = await response.text();
    if (response.ok && column === group.value) values.innerHTML = html;
  });
  for (const button of all("button[data-tick]")) {
    button.addEventListener("click", () => {
      all("input[type=checkbox][name=variables]").forEach(
        (box) => (box.checked = button.dataset.tick === "all"),
      );
      edited = true;
    });
  }
}

// The server answers when the work ends, or after a moment.
async function followProgress(bar) {
  try {
    for (;;) {
      const { finished, task, done, total } = await (await fetch(bar.dataset.source)).json();
      if (finished) return location.replace(location.href);
      const label = document.querySelector("#task");
      if (label.textContent !== task) label.textContent = task;
      document.querySelector("#share").textContent = total
        ? `${Math.floor((100 * done) / total)}%`
        : "";
      if (total) Object.assign(bar, { max: total, value: done });
      else bar.removeAttribute("value");
    }
  } catch {
    // Leaving the page breaks the request too, so wait before blaming the server.
    setTimeout(() => (document.querySelector("#lost").hidden = false), 1000);
  }
}

function focusOnOutcome() {
  const outcome = document.querySelector(".error:not([hidden]), .answer");
  if (!outcome) return;
  const control = document.querySelector(":is(input, select)[aria-invalid]");
  (control ?? outcome).focus({ preventScroll: true });
  outcome.scrollIntoView({ block: "center" });
}

if (form) {
  keepEntriesOnLeaving();
  showWhatApplies();
  acceptFiles();
  followColumnRoles();
  dropAnswerOnEditing();
  sendByButtons();
}
all("progress[data-source]").forEach(followProgress);
focusOnOutcome();
