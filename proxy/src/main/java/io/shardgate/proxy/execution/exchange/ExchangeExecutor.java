package io.shardgate.proxy.execution.exchange;

import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ScatterRead;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tier 3: runs a plan's exchanges, then the fragment whose rows are the answer. */
public record ExchangeExecutor(StatementContext context, ExchangePlan plan, Effects effects) {
    public OkPacket run() {
        context.arguments().forgetSteps();
        Stream<Fragment> fragments = Stream.concat(plan.steps().stream().map(Step::source), Stream.of(plan.last()));
        Shard coordinator = ExchangeSteps.chooseCoordinator(context, plan.home(), fragments);
        List<Shard> possible = ExchangeSteps.possibleShards(
                context, coordinator, plan.steps(), plan.last().site());
        Settings settings = withoutFullGroupBy(context.settingsFor(effects));
        return context.transactions().statement().acrossSteps(possible, effects.access(), () -> {
            ExchangeSteps exchanges = new ExchangeSteps(context, coordinator, settings, effects.access());
            OriginalColumns original = OriginalColumns.of(context, plan.original(), () -> {
                Site site = plan.steps().isEmpty()
                        ? plan.last().site()
                        : plan.steps().getFirst().source().site();
                ShardConnection first = exchanges.open(site).getFirst();
                return first.shard().keyspace().equals(plan.home().name())
                        ? first
                        : exchanges.open(Site.COORDINATOR).getFirst();
            });
            try {
                exchanges.run(plan.steps());
            } catch (Restart | EarlyFault e) {
                context.transactions().open(possible, effects.access()).forEach(ShardConnection::settle);
                if (e instanceof Restart restart && restart.reason() == Restart.Reason.OVERSIZED_BROADCAST) {
                    Planning.resampleTables(context);
                }
                throw e;
            }
            OkPacket end = last(exchanges.open(plan.last().site()), original::inPlaceOf);
            context.answer().raiseEarlier(exchanges.warnings());
            return end;
        });
    }

    private OkPacket last(List<ShardConnection> connections, UnaryOperator<List<ColumnDefinition>> asSeen) {
        return plan.last().site() instanceof Site.Shards(Route route)
                ? ScatterRead.run(
                        context,
                        connections,
                        new MultiShardPlan.Scatter(route, plan.last().sql(), plan.combination(), plan.limit()),
                        asSeen)
                : OneShard.run(context, connections.getFirst(), plan.last().sql(), effects, asSeen);
    }

    /**
     * Turns ONLY_FULL_GROUP_BY off. The original statement was checked on the real tables, whereas the temporary tables
     * lack the keys that prove functional dependence.
     */
    private Settings withoutFullGroupBy(Settings settings) {
        String mode = context.session().sqlMode();
        if (!plan.original().grouped() || !mode.contains("ONLY_FULL_GROUP_BY")) {
            return settings;
        }
        // The mode ANSI includes ONLY_FULL_GROUP_BY.
        String rest = Pattern.compile(",")
                .splitAsStream(mode)
                .filter(flag -> !flag.equals("ONLY_FULL_GROUP_BY") && !flag.equals("ANSI"))
                .collect(Collectors.joining(","));
        return settings.with(Settings.SQL_MODE, Settings.quote(rest));
    }
}
