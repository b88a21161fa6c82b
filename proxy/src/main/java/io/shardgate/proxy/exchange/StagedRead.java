package io.shardgate.proxy.exchange;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ScatterRead;
import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.route.Route;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tier 3: runs a plan's exchanges, then the fragment whose rows are the answer. */
public final class StagedRead {
    private final Execution execution;
    private final StagedPlan plan;
    private final Effects effects;

    private StagedRead(Execution execution, StagedPlan plan, Effects effects) {
        this.execution = execution;
        this.plan = plan;
        this.effects = effects;
    }

    public static OkPacket run(Execution execution, StagedPlan plan, Effects effects) {
        try {
            return withinBroadcastLimits(execution, plan, effects);
        } catch (EarlyFault fault) {
            return fault.runAgain(execution, other -> new StagedRead(execution, (StagedPlan) other, effects).run());
        }
    }

    private static OkPacket withinBroadcastLimits(Execution execution, StagedPlan plan, Effects effects) {
        try {
            return new StagedRead(execution, plan, effects).run();
        } catch (OversizedBroadcast estimateWasWrong) {
            Planner.bind(execution.tokens(), execution.planningContext())
                    .bindings()
                    .tables()
                    .forEach(table -> execution
                            .services()
                            .statistics()
                            .doubt(table.stored().name()));
            StagedPlan other = (StagedPlan) Planning.spread(
                    execution, execution.session().joinSettings().withoutBroadcasts());
            execution.replanned(other);
            return new StagedRead(execution, other, effects).run();
        }
    }

    private OkPacket run() {
        execution.arguments().forgetSteps();
        Stream<Fragment> fragments = Stream.concat(plan.steps().stream().map(Step::source), Stream.of(plan.last()));
        Shard coordinator = Exchanges.chooseCoordinator(execution, plan.home(), fragments);
        List<Shard> possible = Exchanges.possibleShards(
                execution, coordinator, plan.steps(), plan.last().site());
        Settings settings = relaxed(execution.settingsFor(effects));
        return execution.transactions().acrossSteps(possible, effects.access(), () -> {
            Exchanges exchanges = new Exchanges(execution, coordinator, settings, effects.access());
            OriginalColumns original = OriginalColumns.of(execution, plan.original(), () -> {
                Site site = plan.steps().isEmpty()
                        ? plan.last().site()
                        : plan.steps().getFirst().source().site();
                Lease first = exchanges.open(site).getFirst();
                return first.shard().keyspace().equals(plan.home().name())
                        ? first
                        : exchanges.open(Site.COORDINATOR).getFirst();
            });
            try {
                exchanges.run(plan.steps());
            } catch (OversizedBroadcast | EarlyFault e) {
                execution.transactions().open(possible, effects.access()).forEach(Lease::settle);
                throw e;
            }
            OkPacket end = last(exchanges.open(plan.last().site()), original::inPlaceOf);
            execution.answer().raiseEarlier(exchanges.warnings());
            return end;
        });
    }

    private OkPacket last(List<Lease> leases, UnaryOperator<List<ColumnDefinition>> asSeen) {
        return plan.last().site() instanceof Site.Shards(Route route)
                ? ScatterRead.run(
                        execution,
                        leases,
                        new SpreadPlan.Scatter(route, plan.last().sql(), plan.combination(), plan.limit()),
                        asSeen)
                : OneShard.run(execution, leases.getFirst(), plan.last().sql(), effects, asSeen);
    }

    /** The client's statement has passed ONLY_FULL_GROUP_BY by then, on tables that still have their keys. */
    private Settings relaxed(Settings settings) {
        String mode = execution.session().sqlMode();
        if (!plan.original().grouped() || !mode.contains("ONLY_FULL_GROUP_BY")) {
            return settings;
        }
        // ANSI would bring it back.
        String rest = Pattern.compile(",")
                .splitAsStream(mode)
                .filter(flag -> !flag.equals("ONLY_FULL_GROUP_BY") && !flag.equals("ANSI"))
                .collect(Collectors.joining(","));
        return settings.with(Settings.SQL_MODE, Settings.quote(rest));
    }
}
