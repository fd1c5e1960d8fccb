// Conveniences only: every page can be read without this.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

document.addEventListener("keydown", (event) => {
  const withModifier = event.ctrlKey || event.metaKey;
  if (event.key === "/" && !withModifier && !event.target.matches("input, textarea")) {
    event.preventDefault();
    document.getElementById("search").focus();
  } else if (event.key === "Enter" && withModifier && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  }
});

// A page that shows work under way looks again, unless its visitor has begun to do something.
if (document.querySelector("[data-reload]")) {
  const timer = setTimeout(() => location.reload(), 3000);
  for (const type of ["input", "submit", "pointerdown"]) document.addEventListener(type, () => clearTimeout(timer));
}

// These wait for a site, so they show that they are working.
for (const form of all("[data-slow]")) {
  form.addEventListener("submit", () => (form.ariaBusy = "true"));
  addEventListener("pageshow", () => (form.ariaBusy = null));
}

// Keywords can take a second or two to find, which the stories should not wait for.
all("[data-keywords]").forEach(async (cloud) => {
  const response = await fetch(cloud.dataset.keywords);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const keywords = all("a.keyword", page).slice(0, 24);
  cloud.append(...(keywords.length || !response.ok ? keywords : [cloud.dataset.none]));
});

// An example is put in the box and not run, since it may name a URL to replace.
for (const link of all("[data-example]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const box = document.getElementById("statement");
    box.value = link.dataset.example;
    box.focus();
  });
}

// Pointing at a source, or tabbing to it, singles out its line in the chart.
const series = all("[data-series]");
for (const one of series) {
  for (const [type, isOn] of Object.entries({ pointerenter: true, focus: true, pointerleave: false, blur: false })) {
    one.addEventListener(type, () => {
      for (const other of series) other.classList.toggle("faded", isOn && other.dataset.series !== one.dataset.series);
    });
  }
}

// Pointing at the chart, or touching it, shows the nearest row of its table.
for (const chart of all("figure.chart:has(.values)")) {
  const [plot, cursor, values] = ["svg", ".cursor", ".values"].map((selector) => chart.querySelector(selector));
  const names = all("th", chart).map((cell) => cell.textContent);
  const show = (event) => {
    const box = plot.getBoundingClientRect();
    const distance = (row) => Math.abs(row.dataset.x - (100 * (event.clientX - box.left)) / box.width);
    const row = all("[data-x]", chart).reduce((best, one) => (distance(one) < distance(best) ? one : best));
    const [time, ...ranks] = [...row.cells].map((cell) => cell.textContent);
    const lines = ranks.flatMap((rank, column) => (rank ? [`${names[column + 1]} #${rank}`] : []));
    values.textContent = [time, ...lines].join("\n");
    values.style.inset = row.dataset.x < 50 ? "44px 16px auto auto" : "44px auto auto 56px";
    values.hidden = false;
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, `${row.dataset.x}%`);
    cursor.setAttribute("visibility", "visible");
  };
  for (const type of ["pointermove", "pointerdown"]) plot.addEventListener(type, show);
  plot.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "touch") return;
    values.hidden = true;
    cursor.setAttribute("visibility", "hidden");
  });
}

// On a phone, rows of choices scroll sideways, and the chosen one may be out of sight.
for (const chosen of all(".filters [aria-current], .site nav [aria-current]")) {
  const [own, row] = [chosen, chosen.parentElement].map((one) => one.getBoundingClientRect());
  chosen.parentElement.scrollLeft += own.left - row.left - (row.width - own.width) / 2;
}

// The API's forms: fill in the path, and leave out empty parameters.
for (const form of all("[data-route]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const path = form.dataset.route.replace(/\{(\w+)\}/g, (_, name) => {
      const value = query.get(name);
      query.delete(name);
      return encodeURIComponent(value);
    });
    location.assign(`${path}?${query}`);
  });
}
