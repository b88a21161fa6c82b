package io.shardgate.routing.plan.explain;

import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Describes a tier-3 plan: its steps in the order in which they run, then the fragment that yields the result. */
record ExchangeOutline(PlanOutline plans, Function<String, List<Outline>> measured) {

    Outline of(ExchangePlan plan) {
        List<Outline> children = new ArrayList<>(steps(plan.steps(), plan.home()));
        String combination = plan.last().site() instanceof Site.Coordinator
                ? ""
                : ": " + plans.combination(plan.combination(), plan.limit());
        children.add(new Outline("Result" + combination, fragment(plan.last(), plan.home()))
                .plus(measured.apply(PlanOutline.RESULT)));
        children.add(new Outline("Not tier 2: " + plan.declined()));

        return new Outline("Exchange (tier 3)", children);
    }

    List<Outline> steps(List<Step> steps, Keyspace home) {
        return Lists.map(steps, step -> step(step, home).plus(measured.apply(step.name())));
    }

    private Outline step(Step step, Keyspace home) {
        List<Outline> children = new ArrayList<>();
        String heading = switch (step) {
            case Step.KeyFetch fetch -> "Probe the " + fetch.name() + ", giving up past " + fetch.most();
            case Step.Exchange exchange -> {
                children.add(new Outline("Why: " + exchange.reason()));
                yield movement(exchange, children) + " into " + exchange.name();
            }
        };
        children.add(new Outline("Estimate: %.0f rows, %.0f bytes"
                .formatted(step.estimate().rows(), step.estimate().bytes())));
        return new Outline(heading, children).plus(fragment(step.source(), home));
    }

    private String movement(Step.Exchange exchange, List<Outline> details) {
        return switch (exchange.movement()) {
            case Movement.Gather gather -> "Gather";
            case Movement.Broadcast broadcast -> "Broadcast";
            case Movement.ByVindex byVindex -> "Redistribute by " + byVindex.key();
            case Movement.ByHash byHash -> {
                byHash.hot()
                        .forEach(hot -> details.add(new Outline(
                                "Hot key " + hot.value() + (hot.roundRobin() ? ": spread evenly" : ": broadcast"))));
                yield byHash.hot().isEmpty() ? "Redistribute by hash" : "Redistribute by hash, with skew,";
            }
        };
    }

    private List<Outline> fragment(Fragment fragment, Keyspace home) {
        return fragment.site() instanceof Site.Shards(Route route)
                ? plans.fragment(route, fragment.sql())
                : List.of(new Outline(
                        "On the coordinator, a shard of " + home,
                        new Outline("SQL: "
                                + plans.sql(fragment.sql(), home.shards().getFirst()))));
    }
}
