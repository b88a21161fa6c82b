package io.shardgate.proxy.app.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.CountAtBucket;
import io.micrometer.core.instrument.distribution.HistogramSnapshot;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.support.metrics.Tier;
import io.shardgate.proxy.transaction.CommitCounters;
import io.shardgate.routing.support.Lists;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** The status page: one document with no script and nothing to fetch. */
final class StatusPage {
    private static final double PERCENTILE = 0.99;

    private final StatusSource statusSource;
    private final Html style;

    StatusPage(StatusSource statusSource) throws IOException {
        this.statusSource = statusSource;
        try (InputStream sheet = requireNonNull(StatusPage.class.getResourceAsStream("status.css"))) {
            style = new Html(new String(sheet.readAllBytes(), UTF_8));
        }
    }

    /** The overview refreshes itself. A page for a chosen shape doesn't, so that its plan can be read. */
    String render(OptionalLong shape) {
        List<String> troubles = statusSource.troubles();
        Map<String, List<StatusSource.ShardStatus>> keyspaces =
                Lists.groupBy(statusSource.shards(), status -> status.shard().keyspace());
        return Html.of(
                        """
                <!DOCTYPE html>
                <html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">%s
                <title>Shardgate status</title><style>%s</style>
                <header><h1>Shardgate</h1><span class="state %s">%s</span><nav>running for %s<a href=".">live view</a><a href="metrics">metrics</a>\
                <a href="health">health</a></nav></header>
                <main><div class="tiles">%s</div>%s%s</main></html>
                """,
                        shape.isEmpty() ? Html.of("<meta http-equiv=\"refresh\" content=\"10\">") : Html.NONE,
                        style,
                        troubles.isEmpty() ? "up" : "down",
                        troubles.isEmpty()
                                ? "All shards are up"
                                : troubles.size() == 1 ? troubles.getFirst() : troubles.size() + " shards are not up",
                        Figures.span(statusSource.services().clients().uptime()),
                        tiles(),
                        Html.join(keyspaces.entrySet().stream()
                                .map(keyspace -> RangePicture.of(keyspace.getKey(), keyspace.getValue()))),
                        ShapeTable.of(statusSource.monitor().costliestShapes(), shape))
                .markup();
    }

    private Html tiles() {
        Monitor monitor = statusSource.monitor();
        CommitCounters commits = statusSource.services().transactionServices().commits();
        List<Tier> tiers = List.of(Tier.ROUTE, Tier.SCATTER, Tier.EXCHANGE);
        double planned = tiers.stream()
                .mapToDouble(tier -> (double) monitor.latency(tier).count())
                .sum();
        return Html.of(
                "%s%s%s%s",
                tile(
                        "Statements/s",
                        Figures.count(statusSource.statements().perSecond()),
                        "clients: " + statusSource.services().clients().all().count()),
                Html.join(tiers.stream().map(tier -> tierTile(tier, monitor.latency(tier), planned))),
                tile("Plan cache", Figures.percent(monitor.planCacheHitRate()), "of plans were at hand"),
                tile(
                        "Commits",
                        Figures.count(commits.onePhase().doubleValue()
                                + commits.twoPhase().doubleValue()),
                        Figures.count(commits.twoPhase().doubleValue()) + " across shards, "
                                + Figures.count(commits.failed().doubleValue()) + " failed"));
    }

    private static Html tierTile(Tier tier, Timer timer, double planned) {
        HistogramSnapshot times = timer.takeSnapshot();
        double bound = Arrays.stream(times.histogramCounts())
                .filter(bucket -> bucket.count() >= PERCENTILE * times.count())
                .mapToDouble(CountAtBucket::bucket)
                .findFirst()
                .orElse(Double.NaN);
        return tile(
                ShapeTable.tier(tier, ""),
                Figures.percent(times.count() / planned),
                times.count() == 0
                        ? "no statements"
                        : "mean " + Figures.time(times.mean()) + ", p99 ≤ " + Figures.time(bound));
    }

    private static Html tile(Object title, String figure, String note) {
        return Html.of("<div class=\"tile\"><h3>%s</h3><b>%s</b><p>%s</p></div>", title, figure, note);
    }
}
