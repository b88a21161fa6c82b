package io.shardgate.proxy.session;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.frontend.InlineCommand;
import io.shardgate.proxy.merging.Member;
import io.shardgate.proxy.merging.ReadMerger;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Shard;
import org.jspecify.annotations.Nullable;

/** A session's point read while it waits in, or for, a query that it may share with other sessions. */
final class MergedRead implements Member.Outcome {
    private final Session session;
    private final Execution execution;
    private final InlineCommand command;
    private @Nullable Member member;

    private MergedRead(Session session, Execution execution, InlineCommand command) {
        this.session = session;
        this.execution = execution;
        this.command = command;
    }

    static boolean tryQueue(
            Session session, Execution execution, Plan.Routed plan, Shard shard, InlineCommand command) {
        if (plan.pointRead() == null || !execution.transactions().isIdle()) {
            return false;
        }
        MergedRead read = new MergedRead(session, execution, command);
        read.member = ReadMerger.tryQueue(execution, plan, shard, read);
        session.awaiting(read.member == null ? null : read);
        return read.member != null;
    }

    @Override
    public void answered() {
        session.awaiting(null);
        session.complete(execution, false, () -> Execution.DONE);
        command.finish();
    }

    @Override
    public void runAlone() {
        session.awaiting(null);
        command.continueBlocking(() -> session.complete(execution, false, () -> session.run(execution)));
    }

    /** From any thread: fails this read alone, unless it has been answered by then. */
    void interrupt() {
        execution.session().client().eventLoop().execute(() -> {
            if (member != null && member.leave()) {
                session.awaiting(null);
                session.failInline(execution, command, ErrorCode.QUERY_INTERRUPTED.error());
            }
        });
    }
}
