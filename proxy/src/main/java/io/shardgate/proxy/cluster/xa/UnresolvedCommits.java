package io.shardgate.proxy.cluster.xa;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists the two-phase commits that recovery has yet to finish. Changes nothing. */
public final class UnresolvedCommits {
    private static final Logger LOG = LoggerFactory.getLogger(UnresolvedCommits.class);

    private final Topology topology;
    private final ShardKeys keys;
    private final CommitLog commitLog;
    private final PreparedBranches branches;
    private final Predicate<Server> answering;

    /**
     * A transaction with a prepared branch.
     *
     * @param state a {@link CommitLog.Outcome}, or UNKNOWN while the commit point can't be asked
     * @param participants the commit point, then the shards with a prepared branch
     */
    public record Unresolved(TransactionId id, String state, List<String> participants) {}

    /** {@code unseen} are the shards that couldn't be asked. */
    public record Report(List<Unresolved> transactions, List<Shard> unseen) {}

    public UnresolvedCommits(Topology topology, ControlPools pools, Predicate<Server> answering) {
        this.topology = topology;
        this.answering = answering;
        keys = new ShardKeys(topology);
        PrimaryProof proof = new PrimaryProof(topology, pools);
        commitLog = new CommitLog(pools, proof);
        branches = new PreparedBranches(pools, proof);
    }

    /**
     * Lists the branches twice, to leave out commits that are merely in progress.
     *
     * @param lastKnown the branches of a shard that can't be asked
     */
    public Report list(Function<Shard, Collection<BranchId>> lastKnown) {
        Set<Shard> unseen = new LinkedHashSet<>();
        Map<TransactionId, String> states = new HashMap<>();
        prepared(unseen, lastKnown).keySet().forEach(id -> states.put(id, state(id)));
        List<Unresolved> found = new ArrayList<>();
        prepared(unseen, lastKnown).forEach((id, shards) -> {
            String state = states.get(id);
            if (state != null) {
                Stream<String> commitPoint = Stream.of(
                        keys.shard(id.commitPoint()).map(Shard::toString).orElse("?"));
                found.add(new Unresolved(
                        id,
                        state,
                        Stream.concat(commitPoint, shards.stream().map(Shard::toString))
                                .toList()));
            }
        });
        return new Report(found, List.copyOf(unseen));
    }

    /** The shards with a prepared branch, by transaction. A server may also have other deployments' branches. */
    private Map<TransactionId, List<Shard>> prepared(
            Set<Shard> unseen, Function<Shard, Collection<BranchId>> lastKnown) {
        Map<TransactionId, List<Shard>> found = new TreeMap<>(Comparator.comparing(TransactionId::toString));
        for (Server server : topology.primaries()) {
            Optional<List<BranchId>> listed = listOn(server);
            for (Shard shard : topology.shardsOn(server)) {
                if (listed.isEmpty()) {
                    unseen.add(shard);
                }
                for (BranchId branch : listed.isPresent() ? listed.get() : lastKnown.apply(shard)) {
                    if (branch.shard() == keys.of(shard)) {
                        found.computeIfAbsent(branch.transaction(), id -> new ArrayList<>())
                                .add(shard);
                    }
                }
            }
        }
        return found;
    }

    private Optional<List<BranchId>> listOn(Server server) {
        try {
            return answering.test(server) ? Optional.of(branches.list(server)) : Optional.empty();
        } catch (SQLException e) {
            LOG.debug("Cannot list the branches of {}: {}", server.address(), e.getMessage());
            return Optional.empty();
        }
    }

    private String state(TransactionId id) {
        Optional<Server> deciding = keys.shard(id.commitPoint())
                .map(shard -> topology.location(shard).primary())
                .filter(answering);
        try {
            return deciding.isPresent() ? commitLog.outcome(deciding.get(), id).name() : "UNKNOWN";
        } catch (SQLException e) {
            return "UNKNOWN";
        }
    }
}
