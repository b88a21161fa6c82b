package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.handler.batching.Member;
import io.shardgate.proxy.handler.batching.ReadMerger;
import io.shardgate.proxy.mysql.server.InlineCommand;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Shard;
import org.jspecify.annotations.Nullable;

/** A session's point read, from when it is queued for a merged query until it is answered. */
final class MergedRead implements Member.Outcome {
    private final Session session;
    private final StatementContext context;
    private final InlineCommand command;
    private @Nullable Member member;

    private MergedRead(Session session, StatementContext context, InlineCommand command) {
        this.session = session;
        this.context = context;
        this.command = command;
    }

    static boolean tryQueue(
            Session session, StatementContext context, Plan.Routed plan, Shard shard, InlineCommand command) {
        if (plan.pointRead() == null || !context.transactions().isIdle()) {
            return false;
        }
        MergedRead read = new MergedRead(session, context, command);
        read.member = ReadMerger.tryQueue(context, session.pools(), plan, shard, read);
        session.awaiting(read.member == null ? null : read);
        return read.member != null;
    }

    @Override
    public void answered() {
        session.awaiting(null);
        session.complete(context, false, () -> StatementContext.DONE);
        command.finish();
    }

    @Override
    public void runAlone() {
        session.awaiting(null);
        command.continueBlocking(() ->
                session.complete(context, false, () -> session.statements().run(context)));
    }

    /** From any thread: fails this read if it is still unanswered. The merged query goes on for the others. */
    void interrupt() {
        context.session().client().eventLoop().execute(() -> {
            if (member != null && member.leave()) {
                session.awaiting(null);
                session.failInline(context, command, ErrorCode.QUERY_INTERRUPTED.error());
            }
        });
    }
}
