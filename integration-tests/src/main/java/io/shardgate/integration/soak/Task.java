package io.shardgate.integration.soak;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;

/** One kind of work, which checks what it reads. Its {@code weight} is its share among all tasks started. */
record Task(String name, int weight, Work work) {
    static final class WrongAnswer extends RuntimeException {
        private static final long serialVersionUID = 1;

        final String details;

        WrongAnswer(String what, String details) {
            super(what);
            this.details = details;
        }
    }

    interface Work {
        /** Throws {@link WrongAnswer}. */
        void run(Session session) throws SQLException;
    }

    static List<Task> ofHistory(Bank bank) {
        return List.of(
                new Task("transfer", 100, bank::transfer),
                new Task("scattered sum", 30, bank::sum),
                new Task("cursor", 20, bank::fetch),
                new Task("client leaves in a transaction", 20, bank::leaveInTransaction));
    }

    static List<Task> ofSoak(Bank bank, Members members) {
        return List.of(
                new Task("transfer", 250, bank::transfer),
                new Task("point read of a transfer", 300, bank::readTransfer),
                new Task("scattered sum", 80, bank::sum),
                new Task("ordered merge of a new shape", 40, bank::list),
                new Task("cursor", 20, bank::fetch),
                new Task("join of recent transfers", 50, bank::joinRecent),
                new Task("join of all transfers", 2, bank::reconcile),
                new Task("join with a temporary table", 10, bank::joinTemporary),
                new Task("client leaves in a transaction", 10, bank::leaveInTransaction),
                new Task("client leaves in mid-stream", 5, bank::leaveInMidStream),
                new Task("change of a lookup column", 80, members::changeBadge),
                new Task("read by lookup", 140, members::readByBadge),
                new Task("join with the lookup table", 13, members::compareWithLookup));
    }

    static void require(boolean holds, String otherwise, Object... details) {
        if (!holds) {
            throw new WrongAnswer(otherwise, Arrays.toString(details));
        }
    }
}
