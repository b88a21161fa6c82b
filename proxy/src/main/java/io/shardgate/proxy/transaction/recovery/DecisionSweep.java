package io.shardgate.proxy.transaction.recovery;

import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.PreparedBranches;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the decisions that no branch needs any more. Two sweeps in a row must find none of a decision's branches
 * prepared, as a single XA RECOVER can miss a branch. Only listings from a proven primary count.
 */
final class DecisionSweep {
    private static final Logger LOG = LoggerFactory.getLogger(DecisionSweep.class);

    private final ServingMap serving;
    private final ShardKeys keys;
    private final CommitLog commitLog;
    private final PreparedBranches branches;
    private Set<TransactionId> foundFinished = Set.of();

    DecisionSweep(ServingMap serving, ShardKeys keys, CommitLog commitLog, PreparedBranches branches) {
        this.serving = serving;
        this.keys = keys;
        this.commitLog = commitLog;
        this.branches = branches;
    }

    private interface Question<T> {
        T ask(Server server) throws SQLException;
    }

    /** Reads decisions before it lists branches: all branches of a visible decision have been prepared. */
    void run() {
        Map<Server, List<CommitLog.Decision>> committed =
                askAll(serving.topology().primaries(), this::ownDecisions);
        Set<Server> concerned = new HashSet<>();
        committed.forEach((server, found) -> found.forEach(decision -> concerned.addAll(servers(decision))));
        Map<Server, List<BranchId>> listed = askAll(concerned, branches::listAsPrimary);
        Set<TransactionId> prepared = listed.values().stream()
                .flatMap(List::stream)
                .map(BranchId::transaction)
                .collect(Collectors.toSet());
        Set<TransactionId> finished = committed.values().stream()
                .flatMap(List::stream)
                .filter(decision -> listed.keySet().containsAll(servers(decision)))
                .map(CommitLog.Decision::id)
                .filter(id -> !prepared.contains(id))
                .collect(Collectors.toSet());
        askAll(
                committed.keySet(),
                server -> commitLog.delete(
                        server,
                        committed.getOrDefault(server, List.of()).stream()
                                .map(CommitLog.Decision::id)
                                .filter(id -> finished.contains(id) && foundFinished.contains(id))
                                .toList()));
        foundFinished = finished;
    }

    /** Skips other deployments' decisions, and decisions that name a shard which this proxy doesn't know. */
    private List<CommitLog.Decision> ownDecisions(Server server) throws SQLException {
        List<Shard> here = serving.topology().shardsOn(server);
        return commitLog.committed(
                server,
                decision -> keys.shard(decision.id().commitPoint())
                                .filter(here::contains)
                                .isPresent()
                        && decision.branches().stream()
                                .allMatch(key -> keys.shard(key).isPresent()));
    }

    /** Includes the commit point's server, which must be proven too: a DELETE on a replica would make it diverge. */
    private List<Server> servers(CommitLog.Decision decision) {
        return Stream.concat(Stream.of(decision.id().commitPoint()), decision.branches().stream())
                .map(key -> serving.primary(keys.shard(key).orElseThrow()))
                .toList();
    }

    /** Queries the servers in parallel. Servers that are down or fail are missing from the result. */
    private <T> Map<Server, T> askAll(Collection<Server> servers, Question<T> question) {
        Map<Server, T> answers = new ConcurrentHashMap<>();
        Parallel.forEach(servers, server -> {
            try {
                if (serving.health(server).isAnswering()) {
                    answers.put(server, question.ask(server));
                }
            } catch (SQLException e) {
                LOG.debug("Decisions that concern {} stay for now: {}", server.address(), e.getMessage());
            }
        });
        return answers;
    }
}
