// Builds the page's parts from an answer. Every string becomes a text node, never markup.

const SCORE_NAMES = { kld: "KLD", cooccurrence: "Co-occurrence", ig: "Information gain", rsv: "RSV", rm3: "RM3", bo1: "Bo1" };
const VERDICTS = {
  related: ["related", "up"],
  unrelated: ["unrelated", "down"],
  unknown: ["not in WordNet"],
  incomparable: ["not comparable"],
  query_term: ["a query word"],
  query_unknown: ["query not in WordNet"],
  not_english: ["not English"],
  off: ["not asked"],
};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// `bdi` keeps a document's right-to-left marks from reordering what is around them.
const words = (text, className = "") => element("bdi", { className, title: text }, text);
const number = (value) => (value == null ? "" : String(Number(value.toPrecision(3))));
const tag = (text, tone = "") => element("span", { className: `tag ${tone}` }, text);
const heading = (key) => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");

function bar(value, most) {
  const node = element("span", { className: "bar" });
  node.style.setProperty("--share", `${most > 0 ? (100 * value) / most : 0}%`);
  return node;
}

function movement(rank, other, isAfter, depth) {
  if (other === rank) return tag("same");
  const isUp = (other === null || other > rank) === isAfter;
  return tag(`${isUp ? "▲ up" : "▼ down"} ${isAfter ? "from" : "to"} ${other ?? `beyond ${depth}`}`, isUp ? "up" : "down");
}

export function hits(list, isAfter, depth) {
  if (!list.length) return [element("li", { className: "empty" }, "No document matches.")];
  return list.map((hit, place) => {
    const item = element(
      "li", {},
      element("span", { className: "rank" }, String(place + 1)),
      words(hit.title || hit._id, "title"),
      movement(place + 1, hit.other_rank, isAfter, depth),
      words(hit.text ?? "", "text"),
      element("span", { className: "score", title: "Score" }, number(hit.score)),
    );
    Object.assign(item.dataset, { index: hit._index, id: hit._id });
    return item;
  });
}

// A column is its heading, and a function from a row to the cell's contents. The first names the row.
function table(rows, columns, whenEmpty) {
  if (!rows.length) return element("p", { className: "empty" }, whenEmpty);
  const cell = (row) => ([, content], place) =>
    element(place ? "td" : "th", place ? {} : { scope: "row" }, ...[content(row)].flat());
  return element(
    "table", {},
    element("thead", {}, element("tr", {}, ...columns.map(([name]) => element("th", { scope: "col" }, name)))),
    element("tbody", {}, ...rows.map((row) => element("tr", {}, ...columns.map(cell(row))))),
  );
}

export function terms(rows, areDropped) {
  const heaviest = Math.max(...rows.map((row) => row.weight));
  const votes = Object.keys(rows[0]?.votes ?? {}).map((name) => [
    SCORE_NAMES[name] ?? name,
    (row) => [number(row.votes[name]), element("small", {}, number(row.scores[name]))],
  ]);
  const verdict = ({ wordnet }) => [
    tag(...(VERDICTS[wordnet.verdict] ?? [wordnet.verdict])),
    element("small", {}, number(wordnet.similarity)),
  ];
  const columns = [
    ["Term", (row) => words(row.term)],
    ["Field", (row) => words(row.field)],
    areDropped
      ? ["Dropped by", (row) => (row.reason === "wordnet" ? "WordNet" : row.reason)]
      : ["Weight", (row) => [bar(row.weight, heaviest), number(row.weight)]],
    ...votes,
    ["Borda", (row) => String(Math.round(row.borda * 10) / 10)],
    ["WordNet", verdict],
  ];
  return table(rows, columns, areDropped ? "No term was dropped." : "No term was added.");
}

// A method may say more about each document, such as its `similarity` or a `reason`.
export function feedback(rows) {
  const keys = [...new Set(rows.flatMap(Object.keys))].filter((key) => !/^(_|title$|text$)/.test(key));
  const shown = (value) => (typeof value === "number" ? number(value) : words(String(value ?? "")));
  const columns = [
    ["Id", (row) => words(row._id)],
    ["Document", (row) => words(row.title || row.text || "")],
    ...keys.map((key) => [heading(key), (row) => shown(row[key])]),
  ];
  return table(rows, columns, "No document gave feedback.");
}

export function summary(answer) {
  const why = [answer.reason && `(${answer.reason})`, answer.meaning, answer.detail].filter(Boolean).join(" ");
  if (answer.status !== "expanded") return `Not expanded ${why}`;
  const fresh = answer.after.filter((hit) => (hit.other_rank ?? Infinity) > answer.before.length).length;
  const moved = answer.after.filter((hit, place) => hit.other_rank !== place + 1).length;
  return `Expanded by ${answer.method}: ${answer.terms.length} terms from ${answer.feedback.length} documents. ` +
    `In the top ${answer.after.length}: ${fresh} new, ${moved - fresh} moved. ${why}`;
}

// Indents JSON text without parsing it, which would round big numbers. Each added term keeps one line.
export function indented(json) {
  const string = String.raw`"(?:[^"\\]|\\.)*"`;
  const tokens = new RegExp(String.raw`\{"term":\{${string}:\{(?:${string}|[^"{}])*\}\}\}|${string}|\{\}|\[\]|[{}[\],:]`, "g");
  let depth = 0;
  const line = () => `\n${"  ".repeat(depth)}`;
  return json.replace(tokens, (token) => {
    if (token === "{" || token === "[") return depth++, token + line();
    if (token === "}" || token === "]") return depth--, line() + token;
    return { ",": `,${line()}`, ":": ": " }[token] ?? token;
  });
}
