// Everything works without this script. It adds results as you type, and keys.
"use strict";

const PAUSE_MS = 120;

const announcer = Object.assign(document.createElement("p"), { className: "unseen", role: "status" });
document.body.append(announcer);

function showResults(page) {
  const fresh = page?.querySelector("#results") ?? page?.querySelector("main > .banner, .door");
  const results = document.querySelector("#results");
  if (!fresh) results.replaceChildren("Trident does not answer. Check that it still runs, and try again.");
  else results.replaceChildren(...(fresh.id === "results" ? fresh.childNodes : [fresh]));
  results.ariaBusy = null;
  announcer.textContent = results.querySelector("[data-announce], .empty h3")?.textContent ?? "";
}

// One request at a time: the server cannot drop one that it has begun, so more would only slow the last.
function updateAsTyped(form) {
  let timer;
  let busy = false;
  const filledIn = () => String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));

  function update() {
    if (busy) return;
    busy = true;
    const fields = filledIn();
    const posts = form.method === "post";
    const url = posts ? location.href : `${location.pathname}?${fields}`;
    // Unlike fetch, this parses the reply itself, so the script never turns a string into markup.
    const request = Object.assign(new XMLHttpRequest(), { responseType: "document" });
    request.onloadend = () => {
      busy = false;
      history.replaceState(null, "", url);
      showResults(request.response);
      if (fields !== filledIn()) update();
    };
    document.querySelector("#results").ariaBusy = "true";
    request.open(form.method, url);
    request.send(posts ? new URLSearchParams(fields) : null);
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE_MS);
  });
  if ("atOnce" in form.dataset) update();
}

function focusAtEnd(field) {
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}

function moveThroughResults(event, step) {
  const stops = [...document.querySelectorAll("[data-live] [name=query], .rows a.stored")];
  const place = stops.indexOf(event.target);
  if (place < 0 || !stops[place + step]) return;
  event.preventDefault();
  stops[place + step].focus();
}

function goToSearch(event) {
  event.preventDefault();
  const field = document.querySelector("[name=query]");
  if (field) focusAtEnd(field);
  else document.querySelector("#to-search")?.click();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const modified = event.ctrlKey || event.metaKey;
  const open = event.target.closest(".editor[open], .menu[open]");
  if (event.key === "Enter" && modified) event.target.form?.requestSubmit();
  else if (modified) return;
  else if (event.key === "/" && !event.target.matches("input, textarea, select")) goToSearch(event);
  else if (event.key === "ArrowDown") moveThroughResults(event, 1);
  else if (event.key === "ArrowUp") moveThroughResults(event, -1);
  else if (event.key === "Escape" && open) {
    open.open = false;
    open.querySelector("summary").focus();
  }
});

document.querySelectorAll("[data-live]").forEach(updateAsTyped);
document.querySelectorAll("input[autofocus]").forEach((field) => field.setSelectionRange(field.value.length, field.value.length));
document.querySelector(".editor")?.addEventListener("toggle", ({ target }) => {
  if (target.open) focusAtEnd(target.querySelector("textarea"));
});
document.querySelector("#conversation .chosen")?.scrollIntoView({ block: "nearest" });

// An erasure takes a while, and a second click would find nothing to erase.
document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.matches(".danger")) Object.assign(submitter, { disabled: true, textContent: "Erasing…" });
});

// A button in a long list loads the list again, which then opens where it was.
document.addEventListener("submit", ({ target }) => {
  if (target.elements.back) sessionStorage.setItem("scroll", scrollY);
});
if (sessionStorage.getItem("scroll") && document.querySelector(".outcome")) scrollTo(0, sessionStorage.getItem("scroll"));
sessionStorage.removeItem("scroll");
