// The page's behaviour. It searches only when asked to, so a link to it can't make it search.
import * as views from "./views.js";

const $ = (id) => document.getElementById(id);
let indices = [];
let underWay = new AbortController();

function headers() {
  const sent = { "Content-Type": "application/json" };
  if ($("token").value) sent["Bordex-Token"] = $("token").value.trim();
  if ($("key").value) sent.Authorization = `ApiKey ${$("key").value.trim()}`;
  else if ($("user").value) {
    const bytes = new TextEncoder().encode(`${$("user").value}:${$("password").value}`);
    sent.Authorization = `Basic ${btoa(String.fromCharCode(...bytes))}`;
  }
  return sent;
}

async function call(route, question) {
  underWay.abort();
  underWay = new AbortController();
  const request = { headers: headers(), credentials: "omit", signal: underWay.signal };
  const response = await fetch(`playground/${route}`, question ? { ...request, method: "POST", body: JSON.stringify(question) } : request);
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  if (response.status !== 401) throw new Error(error?.reason ?? `The proxy answered ${response.status}.`);
  const needsToken = error?.type === "bordex_unauthorized";
  $("access").open = true;
  $(needsToken ? "token" : "user").focus();
  throw new Error(needsToken ? "Enter the proxy's admin token." : "The cluster needs your credentials, or did not accept these.");
}

async function attempt(work) {
  $("error").textContent = "";
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return; // a newer request has taken over
    $("results").hidden = true;
    $("status").textContent = "";
    $("error").textContent = error instanceof TypeError ? `The proxy could not be asked: ${error.message}` : error.message;
  }
  $("results").ariaBusy = "false";
}

function nameOwnMethod() {
  $("method").options[0].text = `as configured (${indices[$("index").selectedIndex].method})`;
}

async function loadChoices() {
  if (indices.length) return;
  const choices = await call("choices");
  indices = choices.indices;
  $("index").replaceChildren(...indices.map(({ name }) => new Option(name, name)));
  $("method").replaceChildren(new Option("", ""), ...choices.methods.map((name) => new Option(name)));
  nameOwnMethod();
}

async function compare() {
  await loadChoices();
  const query = $("query").value.trim();
  if (!query) return;
  $("status").textContent = "Searching…";
  $("results").ariaBusy = "true";
  const answer = await call("compare", { index: $("index").value, query, method: $("method").value || null });
  $("status").textContent = views.summary(answer);
  $("before").replaceChildren(...views.hits(answer.before, false, answer.depth));
  $("after").replaceChildren(...views.hits(answer.after, true, answer.depth));
  $("terms").replaceChildren(views.terms(answer.terms, false));
  $("dropped").replaceChildren(views.terms(answer.dropped, true));
  $("feedback").replaceChildren(views.feedback(answer.feedback));
  $("dsl").textContent = views.indented(answer.dsl);
  $("copy").textContent = "Copy";
  $("results").hidden = false;
}

for (const form of document.forms) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    $("access").open = false;
    $("query").focus();
    attempt(compare);
  });
}
$("index").addEventListener("change", nameOwnMethod);
for (const id of ["index", "method"]) $(id).addEventListener("change", () => attempt(compare));

// Pointing at a hit shows the same document on the other side.
$("results").addEventListener("pointerover", (event) => {
  const { index, id } = event.target.closest("li")?.dataset ?? {};
  for (const hit of document.querySelectorAll("li[data-id]")) {
    hit.classList.toggle("twin", hit.dataset.id === id && hit.dataset.index === index);
  }
});

$("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText($("dsl").textContent);
    $("copy").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren($("dsl")); // only localhost and HTTPS may use the clipboard
    $("copy").textContent = "Selected: now copy it";
  }
});

attempt(loadChoices);
