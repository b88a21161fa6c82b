package io.shardgate.proxy.app.admin;

import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Draws a keyspace's shards as bars: width shows the key range, and height shows the load. */
final class RangePicture {
    private static final double BYTE_VALUES = 256;
    private static final int SPARK_WIDTH = 140;
    private static final int SPARK_HEIGHT = 20;

    private RangePicture() {}

    static Html of(String keyspace, List<StatusSource.ShardStatus> shards) {
        double busiest = shards.stream()
                .mapToDouble(status -> status.load().perSecond())
                .max()
                .orElse(0);
        double all =
                shards.stream().mapToDouble(status -> status.load().perSecond()).sum();
        double peak = shards.stream()
                .flatMap(status -> status.load().history().stream())
                .reduce(0.0, Math::max);
        return Html.of(
                """
                <section><h2>Keyspace %s <small>width is key range, height is load over the last minute</small></h2>
                <div class="ranges">%s</div>
                <div class="scroll"><table><tr><th>Shard<th>Health<th>Primary<th>Database<th>Replicas<th>Last minute<th class="n">Statements/s\
                <th class="n">Mean time<th class="n">Busy / open<th class="n">Waiting%s</table></div></section>""",
                keyspace,
                Html.join(shards.stream().map(status -> column(status, busiest, all))),
                Html.join(shards.stream().map(status -> row(status, peak))));
    }

    private static Html column(StatusSource.ShardStatus status, double busiest, double all) {
        KeyRange range = status.shard().range();
        KeyspaceId end = range.end();
        double load = status.load().perSecond();
        return Html.of(
                """
                <div class="range %s" style="flex-grow:%s" title="%s is %s"><div class="well"><i style="height:%s%%"></i>\
                <b>%s</b><span>%s</span></div><code>%s</code></div>""",
                status.stateLabel(),
                Figures.plain(1000 * ((end == null ? 1 : position(end)) - position(range.start()))),
                status.shard(),
                status.stateLabel(),
                Figures.plain(100 * load / busiest),
                status.shard().name(),
                status.state() != ServerHealth.State.UP
                        ? status.stateLabel()
                        : all == 0 ? "idle" : Figures.percent(load / all) + " of the load",
                range.start().equals(KeyspaceId.FIRST) ? "00" : range.start());
    }

    /** The keyspace id's position in the whole key range, from 0 to 1. */
    private static double position(KeyspaceId id) {
        byte[] bytes = id.bytes();
        return IntStream.range(0, bytes.length)
                .mapToDouble(index -> Byte.toUnsignedInt(bytes[index]) / Math.pow(BYTE_VALUES, index + 1))
                .sum();
    }

    private static Html row(StatusSource.ShardStatus status, double peak) {
        ShardPool.Counters pool = status.pool();
        return Html.of(
                """
                <tr><td><code>%s</code><td><span class="state %s">%s</span><td>%s<td>%s<td>%s<td>%s<td class="n">%s<td class="n">%s\
                <td class="n">%s / %s<td class="n">%s""",
                status.shard().name(),
                status.stateLabel(),
                status.stateLabel(),
                status.location().primary().address(),
                status.location().database(),
                status.replicas().isEmpty()
                        ? "none"
                        : Html.join(status.replicas().stream().map(RangePicture::replica)),
                sparkline(status.load().history(), peak),
                Figures.count(status.load().perSecond()),
                Figures.time(status.meanNanos()),
                pool.open() - pool.idle(),
                pool.open(),
                pool.waiting());
    }

    private static Html replica(Replicas.State replica) {
        Duration lag = replica.lag();
        return Html.of(
                "<div class=\"state %s\">%s <small>%s</small></div>",
                replica.healthy() ? "up" : "down",
                replica.address(),
                lag == null ? "no heartbeat" : Figures.time((double) lag.toNanos()) + " behind");
    }

    private static Html sparkline(List<Double> history, double peak) {
        String points = IntStream.range(0, history.size())
                .mapToObj(index -> Figures.plain((double) SPARK_WIDTH * index / (history.size() - 1)) + ","
                        + Figures.plain(SPARK_HEIGHT * (1 - history.get(index) / Math.max(peak, 1))))
                .collect(Collectors.joining(" "));
        return Html.of(
                "<svg width=\"%s\" height=\"%s\" aria-hidden=\"true\"><polyline points=\"%s\"/></svg>",
                SPARK_WIDTH, SPARK_HEIGHT, points);
    }
}
