import co.elastic.clients.elasticsearch.ElasticsearchClient;
import co.elastic.clients.elasticsearch._types.ElasticsearchException;
import co.elastic.clients.elasticsearch._types.query_dsl.Query;
import co.elastic.clients.elasticsearch.core.search.Hit;
import co.elastic.clients.elasticsearch.core.search.ResponseBody;
import co.elastic.clients.json.jackson.JacksonJsonpMapper;
import co.elastic.clients.transport.rest_client.RestClientTransport;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.http.HttpHost;
import org.elasticsearch.client.RestClient;
import org.elasticsearch.client.sniff.ElasticsearchNodesSniffer;

/** Usage: java Search.java URL INDEX WORDS NEW_INDEX. Prints what the client saw, as JSON. */
public class Search {
  public static void main(String[] args) throws Exception {
    String index = args[1];
    Query query = Query.of(q -> q.match(m -> m.field("text").query(args[2])));
    Map<String, Object> seen = new HashMap<>();

    try (var rest = RestClient.builder(HttpHost.create(args[0])).setCompressionEnabled(true).build()) {
      var client = new ElasticsearchClient(new RestClientTransport(rest, new JacksonJsonpMapper()));
      seen.put("search", ids(client.search(s -> s.index(index).query(query).size(20), Void.class)));

      var batch = client.msearch(
          m -> m.searches(s -> s.header(h -> h.index(index)).body(b -> b.query(query).size(20))), Void.class);
      seen.put("msearch", ids(batch.responses().get(0).result()));

      var bulk = client.bulk(b -> b.index(args[3])
          .operations(o -> o.index(i -> i.document(Map.of("text", "wing"))))
          .operations(o -> o.index(i -> i.document(Map.of("text", "rudder")))));
      seen.put("written", bulk.items().stream().filter(item -> item.error() == null).count());

      try {
        client.search(s -> s.index("test-absent").query(query), Void.class);
      } catch (ElasticsearchException refused) {
        seen.put("error", refused.error().type());
      }

      // As the background Sniffer does: it keeps the nodes that it has if it finds none.
      var nodes = new ElasticsearchNodesSniffer(rest).sniff();
      if (!nodes.isEmpty()) {
        rest.setNodes(nodes);
      }
      seen.put("sniffed", ids(client.search(s -> s.index(index).query(query).size(20), Void.class)));
    }
    System.out.println(new ObjectMapper().writeValueAsString(seen));
  }

  static List<String> ids(ResponseBody<Void> answer) {
    return answer.hits().hits().stream().map(Hit::id).toList();
  }
}
