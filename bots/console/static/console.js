"use strict";

// The link printed on the terminal carries the token after #, which browsers never send.
const login = document.querySelector("form.login");
if (login && location.hash.length > 1) {
  login.elements.token.value = decodeURIComponent(location.hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
  login.submit();
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Each part marked data-live is replaced when the server's version of it changes.
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];
const served = new Map(liveParts(document).map((part) => [part.id, part.outerHTML]));

function replace(part, fresh) {
  for (const details of part.querySelectorAll("details[id]")) {
    const twin = fresh.querySelector(`#${CSS.escape(details.id)}`);
    if (twin) twin.open = details.open;
  }
  part.replaceWith(fresh);
}

async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const fresh of liveParts(page)) {
    if (served.get(fresh.id) === fresh.outerHTML) continue;
    served.set(fresh.id, fresh.outerHTML);
    replace(document.getElementById(fresh.id), fresh);
  }
  document.body.dataset.refresh = page.body.dataset.refresh;
}

async function keepFresh() {
  while (Number(document.body.dataset.refresh)) {
    await new Promise((wake) => setTimeout(wake, 1000 * document.body.dataset.refresh));
    if (document.hidden || !getSelection().isCollapsed) continue;
    const failed = await refresh().then(() => false, () => true);
    document.getElementById("offline").hidden = !failed;
  }
}

keepFresh();
