package io.shardgate.proxy.cluster.membership;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One incarnation of a proxy, as its row on the home describes it.
 *
 * @param accounts the MySQL user names with which it logs in
 * @param renewed the home's time at the last renewal; only a change of it has a meaning
 * @param expelled whether it is to be fenced, which is never taken back
 * @param connected whether it has a connection to the home
 */
public record Member(
        long id,
        String name,
        List<String> accounts,
        Report report,
        String renewed,
        boolean expelled,
        boolean connected) {
    /**
     * What a member writes when it renews its lease.
     *
     * @param version the cluster's version that it has taken up
     * @param holds the holds that it owns, by id
     * @param honoured the ids of the holds that it enforces and has drained
     */
    public record Report(long version, Map<Long, Hold> holds, Set<Long> honoured) {
        static final Report NONE = new Report(0, Map.of(), Set.of());
    }

    /** A member that has yet to report. */
    static Member unreported(long id, String name, List<String> accounts) {
        return new Member(id, name, accounts, Report.NONE, "", false, false);
    }

    @Override
    public String toString() {
        return name + " (member " + id + ")";
    }
}
