// Usage: node search.js URL INDEX WORDS NEW_INDEX. Prints what the client saw, as JSON.
import { Client } from "@elastic/elasticsearch";

const [node, index, words, newIndex] = process.argv.slice(2);
const search = { query: { match: { text: words } }, size: 20 };
const ids = (answer) => answer.hits.hits.map((hit) => hit._id);

const client = new Client({ node, compression: true });
const single = await client.search({ index, ...search }, { meta: true });
const batch = await client.msearch({ searches: [{ index }, search] });
const bulk = await client.helpers.bulk({
  datasource: [{ text: "wing" }, { text: "rudder" }],
  onDocument: () => ({ index: { _index: newIndex } }),
});
const error = await client.search({ index: "test-absent", ...search }).catch((thrown) => thrown);

const sniffer = new Client({ node, sniffOnStart: true });
await new Promise((resolve) => sniffer.diagnostic.once("sniff", resolve));
const sniffed = await sniffer.search({ index, ...search });

console.log(
  JSON.stringify({
    search: ids(single.body),
    msearch: ids(batch.responses[0]),
    sniffed: ids(sniffed),
    written: bulk.successful,
    error: error.body.error.type,
  }),
);
await Promise.all([client.close(), sniffer.close()]);
