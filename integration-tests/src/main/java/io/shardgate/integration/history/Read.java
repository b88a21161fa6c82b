package io.shardgate.integration.history;

import java.util.List;

/**
 * The rows that one snapshot showed: a statement's, or a whole transaction's from REPEATABLE READ up.
 *
 * @param oneMoment whether the snapshot must order the commits of all proxies, and not only those of its own
 * @param proxy the run of a proxy's process that took the read
 * @param began a time before the snapshot could open
 */
public record Read(String kind, boolean oneMoment, int proxy, long began, List<Row> rows) {
    /** {@code items} has the id of each append, followed by a space. */
    public record Row(long list, String items) {}
}
