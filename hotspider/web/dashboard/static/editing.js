// The editor's page. The server does the work: this posts the form, and swaps in parts of the answer.
const form = document.getElementById("editor");
const part = (id) => document.getElementById(id);
const every = (selector, root = document) => [...root.querySelectorAll(selector)];

const TYPING_PAUSE = 400;
const ADDRESSES = "[name='line:url'], [name='lines:start_urls']";
const CHANGES_COPY = `${ADDRESSES}, [name='line:render'], [name='line:encoding']`;
// What each action replaces, beside the faults. Whatever else was typed stays as it is.
const REPLACES = {
  preview: ["preview", "count"],
  switch: ["draft", "switch"],
  "show-page": ["pointing"],
  test: ["tested"],
  save: [],
};

let typing, previewing, running, waiting, isChanged = false;

async function act(action, choice = "") {
  const isPreview = action === "preview";
  // Leaving the address box reloads the copy, which must not swallow the press of Save that left it.
  if (!isPreview && form.ariaBusy) return void (waiting = running === "show-page" ? [action, choice] : null);
  if (!isPreview) running = action;
  clearTimeout(typing);
  previewing?.abort();
  previewing = isPreview ? new AbortController() : null;
  const busy = isPreview ? part("preview") : form;
  const body = new URLSearchParams([...new FormData(form), ["choice", choice]]);
  busy.ariaBusy = "true";
  let page;
  try {
    const response = await fetch(`/draft/${action}`, { method: "POST", body, signal: previewing?.signal });
    if (response.headers.get("content-type").includes("json")) {
      const answer = await response.json();
      if (!answer.next) return complain(answer.detail);
      isChanged = false;
      return location.assign(answer.next);
    }
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch (error) {
    return error.name === "AbortError" || complain(form.dataset.offline);
  } finally {
    busy.ariaBusy = null;
  }
  if (!page.getElementById("editor")) return complain(page.querySelector("main").textContent);
  const hasFailed = page.getElementById("faults").childElementCount > 0;
  // The copy of another address must not stay, even if there is none of this one.
  const replaced = hasFailed && !isPreview && action !== "show-page" ? [] : (REPLACES[action] ?? ["draft", "undo"]);
  for (const id of ["faults", ...replaced]) swap(id, page);
  every("#faults [data-key]").forEach(nameBox);
  if (replaced.includes("pointing")) showCopy(!body.has("copy"));
  if (["point", "undo"].includes(action) && !hasFailed) for (const other of every(".others button")) other.ariaPressed = false;
  if (isPreview) outline();
  else if (waiting?.[0] === "save") act(...waiting.splice(0));
  else if (replaced.includes("draft")) changed();
  else if (!hasFailed && hasRows()) act("preview");
}

// A page in which no list was found has none until a title is pointed at.
const hasRows = () => !("needsTitle" in form.dataset) || isChanged;

function swap(id, page) {
  const fresh = page.getElementById(id);
  if (!fresh || !part(id)) return;
  for (const group of every("details[id]", fresh)) group.open = part(group.id)?.open ?? group.open;
  // The element itself stays, or screen readers would not announce its new content.
  part(id).replaceChildren(...fresh.childNodes);
  Object.assign(part(id).dataset, fresh.dataset);
}

// A fault in one box begins with that box's label, which leads there.
function nameBox(fault) {
  const box = every("#draft [name]").find(({ name }) => name.split(":")[1] === fault.dataset.key);
  const label = box?.closest(".control")?.firstElementChild.textContent;
  if (!label) return;
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
  button.addEventListener("click", () => {
    box.closest("details")?.setAttribute("open", "");
    box.focus();
  });
  fault.prepend(button, " ");
}

function complain(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
  part("faults").replaceChildren(notice);
}

function changed(pause = 0) {
  isChanged = true;
  for (const notice of every("[data-until-changed]")) notice.remove();
  clearTimeout(typing);
  typing = setTimeout(act, pause, "preview");
}

// The copy takes no events itself, so none of its links can be followed. The box around it scrolls.
function showCopy(mayScroll = false) {
  const frame = document.querySelector(".copy iframe");
  if (!frame) return;
  const box = frame.parentElement;
  const elementAt = (event) => {
    const { left, top } = frame.getBoundingClientRect();
    return frame.contentDocument.elementFromPoint(event.clientX - left, event.clientY - top)?.closest("[data-n]");
  };
  box.ariaBusy = "true";
  const show = () => {
    fit(frame);
    outline();
    box.ariaBusy = null;
    if (mayScroll) box.scrollIntoView({ block: "nearest" });
  };
  frame.addEventListener("load", show);
  if (frame.contentDocument?.readyState === "complete" && frame.contentDocument.URL !== "about:blank") show();
  box.addEventListener("pointermove", (event) => mark("data-pointed", [elementAt(event)]));
  box.addEventListener("click", (event) => elementAt(event) && act("point", elementAt(event).dataset.n));
}

function fit(frame) {
  frame.style.width = frame.style.height = "";
  const root = frame.contentDocument.documentElement;
  frame.style.width = `${root.scrollWidth}px`;
  frame.style.height = `${root.scrollHeight}px`;
}

const copy = () => document.querySelector(".copy iframe")?.contentDocument;

function mark(attribute, elements) {
  for (const old of every(`[${attribute}]`, copy())) old.removeAttribute(attribute);
  for (const element of elements) element?.setAttribute(attribute, "");
}

function outline() {
  const { outlined, ignored } = part("preview").dataset;
  for (const [attribute, listed] of copy() ? [["data-chosen", outlined], ["data-ignored", ignored]] : []) {
    const numbers = new Set(listed.split(" "));
    mark(attribute, every("[data-n]", copy()).filter((element) => numbers.has(element.dataset.n)));
  }
}

function showBoxes(channel) {
  const { boxes, hint } = channel.querySelector("select").selectedOptions[0].dataset;
  channel.querySelector("small").textContent = hint;
  for (const box of every("[data-box]", channel)) {
    const label = JSON.parse(boxes)[box.dataset.box];
    box.hidden = !label;
    box.firstElementChild.textContent = label ?? "";
    if (!label) box.querySelector("input").value = "";
  }
}

function repeat(button) {
  const last = every("[data-repeats]", button.closest("fieldset")).at(-1);
  const fresh = last.cloneNode(true);
  for (const input of every("input", fresh)) input.value = "";
  last.after(fresh);
  if (fresh.matches(".channel")) showBoxes(fresh);
}

function selectLine(number) {
  const box = form.elements.text;
  const lines = box.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((length, line) => length + line.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
}

form.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.act) act(button.dataset.act, button.value);
  else if (button?.dataset.line) selectLine(Number(button.dataset.line));
  else if (button?.matches("[data-repeat]")) repeat(button);
  if (button?.ariaPressed) for (const other of button.parentElement.children) other.ariaPressed = other === button;
});

form.addEventListener("input", ({ target }) => {
  if (target.matches("[data-plain]")) {
    for (const style of every("style[data-site]", copy())) style.disabled = target.checked;
    fit(document.querySelector(".copy iframe"));
  } else if (target.name === "column-name") {
    form.querySelector("[name=column][value='']").checked = true;
  } else if (target.closest(".channel")) {
    isChanged = true;
    showBoxes(target.closest(".channel"));
  } else if (target.closest("#draft")) {
    // Half an address is somebody else's site, so an address waits until its box is left.
    if (target.matches(ADDRESSES)) isChanged = true;
    else changed(target.matches(".yaml") ? 3 * TYPING_PAUSE : TYPING_PAUSE);
  }
});
form.addEventListener("change", ({ target }) => {
  if (target.matches(CHANGES_COPY) && form.elements.copy) act("show-page");
  else if (target.matches(ADDRESSES)) changed();
});

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing && event.target.dataset.enter) act(event.target.dataset.enter);
});
addEventListener("resize", () => every(".copy iframe").forEach(fit));
addEventListener("beforeunload", (event) => isChanged && event.preventDefault());

every(".channel").forEach(showBoxes);
showCopy();
act(form.dataset.first);
