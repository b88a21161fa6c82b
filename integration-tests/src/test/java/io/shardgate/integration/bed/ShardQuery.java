package io.shardgate.integration.bed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;

/** One row of VEXPLAIN QUERIES. */
public record ShardQuery(String keyspace, String shard, String query) {
    public static List<ShardQuery> listedIn(Answer answer) {
        assertThat(answer.columnNames()).containsExactly("#", "keyspace", "shard", "query");
        List<String> keyspaces = answer.column(1);
        List<String> shards = answer.column(2);
        List<String> queries = answer.column(3);
        return IntStream.range(0, queries.size())
                .mapToObj(row -> new ShardQuery(keyspaces.get(row), shards.get(row), queries.get(row)))
                .toList();
    }
}
