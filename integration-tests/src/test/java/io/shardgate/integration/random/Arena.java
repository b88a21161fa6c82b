package io.shardgate.integration.random;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A world on its servers, in which sessions run one after another, and scripts can be run again. */
final class Arena implements AutoCloseable {
    private static final String SETTINGS = "SET group_concat_max_len = 1000000, " + Changes.COUNTER + " = 0";

    private final Cluster cluster;
    private final WriteWorld world;
    private final Inspector inspector;
    private final Twin keeper;

    /** A script whose last step shows the fault. */
    record Case(Script script, Fault fault) {}

    private record Run(Optional<Case> found, List<Object> ofMysql) {}

    Arena(Cluster cluster, WriteWorld world) throws SQLException {
        this.cluster = cluster;
        this.world = world;
        this.inspector = new Inspector(cluster, world);
        this.keeper = connect(List.of());
        inspector.inspect(false);
    }

    Map<Table, List<String>> rows() {
        return inspector.rows();
    }

    Referee open(List<String> options) {
        return open(options, "", UnaryOperator.identity());
    }

    private Referee open(List<String> options, String plan, UnaryOperator<Sql> forMysql) {
        Twin twin = connect(options);
        twin.ask(Judge.PLANS.formatted("")).ok();
        twin.askReference(Sql.text(Judge.PLANS.formatted(plan))).ok();
        twin.assertSame(SETTINGS);
        return new Referee(twin, inspector, forMysql);
    }

    private Twin connect(List<String> options) {
        synchronized (cluster) {
            return cluster.twin(
                    world.home(),
                    Stream.concat(Stream.of("allowLoadLocalInfile=true"), options.stream())
                            .toArray(String[]::new));
        }
    }

    /** Runs a script from its own rows, up to its first fault. */
    Optional<Case> replay(Script script) throws SQLException {
        return run(script, "", UnaryOperator.identity()).found();
    }

    /** Whether MySQL contradicts itself under another of its own plans, and then agrees with Shardgate throughout. */
    boolean mysqlIsOfTwoMinds(Script script) throws SQLException {
        Run other = run(script, "", SeparateCommonTables::apply);
        for (int index = 0; other.found().isPresent() && index < Judge.OTHER_PLANS.size(); index++) {
            other = run(script, "," + Judge.OTHER_PLANS.get(index), UnaryOperator.identity());
        }
        if (other.found().isPresent()) {
            return false;
        }
        List<Object> usual = run(script, "", UnaryOperator.identity()).ofMysql();
        return Collections.indexOfSubList(other.ofMysql(), usual) != 0;
    }

    private Run run(Script script, String plan, UnaryOperator<Sql> forMysql) throws SQLException {
        restore(script.rows());
        for (Table table : world.tables()) {
            if (table.id().isNumbered() && script.insertsInto(table)) {
                keeper.assertSame("ALTER TABLE " + table.sql() + " AUTO_INCREMENT = 1");
            }
        }
        try (Referee referee = open(script.options(), plan, forMysql)) {
            List<Step> played = new ArrayList<>();
            for (Step step : script.steps()) {
                played.add(step);
                Optional<Fault> fault = referee.play(step).fault();
                if (fault.isPresent()) {
                    return new Run(Optional.of(new Case(script.with(played), fault.get())), referee.ofMysql());
                }
            }
            return new Run(Optional.empty(), referee.ofMysql());
        }
    }

    /** Gives both sides these rows. */
    void restore(Map<Table, List<String>> rows) throws SQLException {
        boolean isSound = inspector.inspect(false).isEmpty();
        for (Table table : world.tables()) {
            if (!isSound || !rows.get(table).equals(inspector.rows().get(table))) {
                inspector.empty(table);
                if (!rows.get(table).isEmpty()) {
                    keeper.assertSame(table.insert(rows.get(table)));
                }
            }
        }
        inspector.inspect(false).ifPresent(fault -> {
            throw new AssertionError("Restored rows differ: " + fault);
        });
    }

    @Override
    public void close() throws SQLException {
        inspector.close();
    }
}
