package io.shardgate.proxy.handler.batching;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PointRead;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.Shard;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the lane of each point read. Every event loop has its own lanes, so nothing here is shared between threads. */
public final class ReadMerger {
    /** A read isn't merged under these settings, whose limits would then apply to other sessions' reads too. */
    private static final List<String> PERSONAL_LIMITS =
            List.of("max_execution_time", "lock_wait_timeout", "sql_select_limit", "max_join_size");

    private static final ThreadLocal<Map<Kind, Lane>> LANES = ThreadLocal.withInitial(HashMap::new);

    private ReadMerger() {}

    /** Reads of one kind differ in nothing but their keys' values. {@code text} is all the rest of the statement. */
    private record Kind(Plan.Routed plan, Shard shard, Settings settings, byte[] text) {

        @Override
        @SuppressWarnings("ReferenceEquality") // A cached plan and a shard are each one object.
        public boolean equals(@Nullable Object other) {
            return other instanceof Kind kind
                    && plan == kind.plan
                    && shard == kind.shard
                    && settings.equals(kind.settings)
                    && Arrays.equals(text, kind.text);
        }

        @Override
        public int hashCode() {
            return (System.identityHashCode(plan) * 31 + shard.hashCode()) * 31
                    + settings.hashCode()
                    + Arrays.hashCode(text);
        }
    }

    /** On the client's event loop, for a session outside any transaction. Null if the read must go by itself. */
    public static @Nullable Member tryQueue(
            StatementContext context, ShardPools pools, Plan.Routed plan, Shard shard, Member.Outcome outcome) {
        PointRead read = plan.pointRead();
        Settings settings = context.session().settings();
        Member member = read == null || hasPersonalLimits(settings) ? null : Member.of(context, pools, read, outcome);
        if (member != null) {
            Map<Kind, Lane> lanes = LANES.get();
            EventLoop loop = context.session().client().eventLoop();
            lanes.computeIfAbsent(
                            new Kind(plan, shard, settings, textAroundKey(context, requireNonNull(read))),
                            kind -> new Lane(plan, shard, loop, () -> lanes.remove(kind)))
                    .add(member);
        }
        return member;
    }

    private static boolean hasPersonalLimits(Settings settings) {
        for (String name : PERSONAL_LIMITS) {
            if (settings.get(name).isPresent()) {
                return true;
            }
        }
        return false;
    }

    /** The statement without its key values and outer comments, plus its protocol, server type and parameter types. */
    private static byte[] textAroundKey(StatementContext context, PointRead read) {
        Tokens tokens = context.tokens();
        PayloadWriter text = new PayloadWriter()
                .int1(context.binary() ? 1 : 0)
                .int1(context.session().readsReplicas() ? 1 : 0);
        int position = tokens.start(0);
        for (PointRead.KeyPart part : read.key()) {
            text.lengthEncodedBytes(Arrays.copyOfRange(
                    tokens.text(), position, tokens.start(part.value().from())));
            position = tokens.end(part.value().to() - 1);
        }
        text.lengthEncodedBytes(Arrays.copyOfRange(tokens.text(), position, tokens.end(tokens.count() - 1)));
        for (Parameter parameter : Objects.requireNonNullElse(context.parameters(), List.<Parameter>of())) {
            text.int2(parameter.typeField());
        }
        return text.toBytes();
    }
}
