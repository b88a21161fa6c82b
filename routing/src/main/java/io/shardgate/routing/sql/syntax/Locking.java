package io.shardgate.routing.sql.syntax;

/** A locking clause: FOR UPDATE if {@code exclusive}, and else FOR SHARE. */
public record Locking(boolean exclusive, Wait waiting) {
    public static final Locking FOR_SHARE = new Locking(false, Wait.WAIT);
    public static final Locking FOR_SHARE_NOWAIT = new Locking(false, Wait.NOWAIT);
    public static final Locking FOR_UPDATE = new Locking(true, Wait.WAIT);

    public enum Wait {
        WAIT,
        NOWAIT,
        SKIP_LOCKED
    }

    public String sql() {
        return (exclusive ? "FOR UPDATE" : "FOR SHARE")
                + (waiting == Wait.WAIT ? "" : " " + waiting.name().replace('_', ' '));
    }
}
