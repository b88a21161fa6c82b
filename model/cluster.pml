/*
 * Two-phase commit, recovery, tallies, leases and the fence, for Spin. Names in parentheses are the Java classes.
 *
 * One transaction writes on two shards, through the reader's proxy or through another. One read opens a snapshot on
 * each shard. One of each is enough, as a commit's random number cancels no other's.
 * Two proxies join in any order, and either may expel the other.
 *
 * No step has a duration, so every process freezes at every step, for any time, and a lease can lapse at any moment.
 * A connection can be lost at any step. That is also all that the shards see of a crash, of a proxy or of a server.
 *
 * Each GUARD(name) is a safety measure of the code. ./check takes out each in turn, and expects a violation.
 */

#ifndef WITHOUT
#define WITHOUT nothing
#endif
#define GUARD(name) (WITHOUT != name)

mtype:guard = {
    nothing,
    decision_before_prepare,    /* The decision is inserted before a branch is prepared. */
    locking_read_of_decision,   /* Recovery tells a locked decision from an absent one. */
    sweep_lists_branches,       /* A decision stays while its branch is prepared. */
    sweep_reads_decision_first, /* The sweep lists branches after it has seen the decision. */
    unknown_outcome,            /* An unanswered COMMIT is not reported as rolled back. */
    reader_waits_at_gate,       /* Snapshots don't open amid a commit of the same proxy. */
    overrun_reader_retries,     /* A reader that a commit has stopped waiting for starts again. */
    abandoned_branch_awaited,   /* Snapshots wait for a branch that their proxy has lost hold of. */
    tallies_compared,           /* Snapshots with unequal tallies are not used. */
    alone_throughout,           /* A reader without tallies checks afterwards that nobody has joined. */
    joiner_waits,               /* A joiner serves only when the others have acknowledged it, or are fenced. */
    untallied_commits_end,      /* A joiner is acknowledged only when commits without tallies have ended. */
    joiner_lists_branches,      /* A joiner's snapshots wait for the branches that were prepared when it joined. */
    survivor_lists_branches,    /* A proxy that becomes alone compares tallies until the others' branches end. */
    earlier_listing_ignored,    /* A listing from before either event doesn't count. */
    fenced_before_dropped,      /* A lapsed lease is not enough to drop a member. */
    gate_row_read,              /* Each new connection reads its proxy's gate row. */
    gate_row_before_kill,       /* The fence closes the gate before it kills. */
    fence_kills,                /* The fence kills the connections that have passed the gate. */
    fence_before_connecting,    /* A joiner that couldn't reach a server finishes the fence before it connects there. */
    earlier_connections_closed  /* That joiner also gives up the connections that it already has there. */
};

#define READER 0       /* The reader's proxy. */
#define OTHER 1        /* The other proxy. */
#define COMMIT_POINT 0 /* The shard with the decision. */
#define BRANCH 1       /* The shard with the XA branch. */
#define BIT(n) (1 << (n))

/* The shards. */
mtype:part = { ABORTED, COMMITTED, PREPARED, ACTIVE };
mtype:decision = { PRESENT, LOCKED, ABSENT };
mtype:request = { COMMIT, PREPARE, INSERT_DECISION };
mtype:part part[2];
mtype:decision decision = ABSENT;
mtype:request request[2]; /* Sent, and not yet run by the server. */
bool tallied;             /* Whether the transaction's parts change the tallies. */

/* Connections, as the servers see them: a bit for each shard. */
byte writing, reading, listing;

/* The home, and the fences. */
mtype:row = { REMOVED, EXPELLED, LIVE };
mtype:row row[2];
byte acknowledged[2];          /* The members in the version that a proxy has reported. */
byte gateClosed[2], killed[2]; /* For each proxy, a bit for each shard. */
#define LISTED(p) (row[p] == LIVE || row[p] == EXPELLED -> BIT(p) : 0)
#define MEMBERS (LISTED(READER) | LISTED(OTHER))
#define FENCED(p) (gateClosed[p] & killed[p])

/* What each proxy knows (OtherProxies, Fencer). */
bool joined[2];
byte others[2];
bool presumed[2]; /* It went on before its counterpart was fenced everywhere. */
byte writer;      /* The transaction's proxy. */
bool committingUntallied;

/* What the reader's proxy knows (SnapshotGate, InDoubtBranches). */
bool commitInGate, readerInGate, overrun, stayedAlone;
bool everListed, awaited, listingIsOutdated, abandonedDuringListing;
mtype:inherited = { UNLISTED, THE_BRANCH, NO_BRANCH };
mtype:inherited inherited = NO_BRANCH;

mtype:answer = { UNKNOWN, REFUSED, OK };
mtype:answer answer;

#define MAY_CONNECT(p, shard) \
    (!(GUARD(gate_row_read) && (gateClosed[p] & BIT(shard))) && \
     !(GUARD(fence_before_connecting) && presumed[p] && !(FENCED(1 - p) & BIT(shard))))

/* A server rolls back what is not prepared. */
inline loseWritingConnection(shard) {
    writing = writing & ~BIT(shard);
    request[shard] = 0;
    part[shard] = (part[shard] == ACTIVE -> ABORTED : part[shard]);
    decision = (shard == COMMIT_POINT && decision == LOCKED -> ABSENT : decision)
}

/* A request may run long after its proxy has given up, as long as the server has the connection. */
inline serve(shard) {
    if
    :: request[shard] == INSERT_DECISION -> decision = LOCKED
    :: request[shard] == PREPARE -> part[shard] = PREPARED
    :: request[shard] == COMMIT ->
        part[shard] = COMMITTED;
        writing = writing & ~BIT(shard);
        decision = (shard == COMMIT_POINT -> PRESENT : decision)
    fi;
    request[shard] = 0
}

active proctype Servers() {
    do
    :: d_step { request[COMMIT_POINT] != 0 -> serve(COMMIT_POINT) }
    :: d_step { request[BRANCH] != 0 -> serve(BRANCH) }
    :: d_step { writing & BIT(COMMIT_POINT) -> loseWritingConnection(COMMIT_POINT) }
    :: d_step { writing & BIT(BRANCH) -> loseWritingConnection(BRANCH) }
    od
}

inline send(shard, statement) {
    request[shard] = (writing & BIT(shard) -> statement : 0)
}

inline leaveGate(abandonsBranch) {
    commitInGate = false;
    committingUntallied = false;
    if
    :: abandonsBranch && writer == READER && GUARD(abandoned_branch_awaited) ->
        awaited = true;
        abandonedDuringListing = true
    :: else
    fi
}

/* (CommitProtocol, TwoPhaseCommit) Any step may time out, whether or not the server has run it. */
active proctype Transaction() {
    atomic {
        if
        :: joined[READER] -> writer = READER
        :: joined[OTHER] -> writer = OTHER
        fi;
        MAY_CONNECT(writer, COMMIT_POINT) && MAY_CONNECT(writer, BRANCH);
        writing = BIT(COMMIT_POINT) | BIT(BRANCH);
        part[COMMIT_POINT] = ACTIVE;
        part[BRANCH] = ACTIVE
    }
    d_step {
        tallied = others[writer] != 0;
        committingUntallied = !tallied;
        if
        :: GUARD(decision_before_prepare) -> send(COMMIT_POINT, INSERT_DECISION)
        :: else -> send(BRANCH, PREPARE)
        fi
    }
    if
    :: d_step { decision == LOCKED -> send(BRANCH, PREPARE) }
    :: d_step { part[BRANCH] == PREPARED -> send(COMMIT_POINT, INSERT_DECISION) }
    :: goto refuse
    fi;
    if
    :: part[BRANCH] == PREPARED && request[COMMIT_POINT] == 0
    :: goto refuse
    fi;
    d_step {
        commitInGate = writer == READER;
        overrun = commitInGate && readerInGate;
        send(COMMIT_POINT, COMMIT)
    }
    if
    :: d_step { part[COMMIT_POINT] == COMMITTED -> send(BRANCH, COMMIT) }
    :: atomic { answer = (GUARD(unknown_outcome) -> UNKNOWN : REFUSED); leaveGate(true); goto done }
    fi;
    if
    :: atomic { part[BRANCH] == COMMITTED -> answer = OK; leaveGate(false); goto done }
    :: atomic { answer = OK; leaveGate(true); goto done }
    fi;
refuse:
    atomic { answer = REFUSED; leaveGate(false) }
done:
    false
}

/* (BranchResolver, CommitLog) Any proxy may do this. Killing a stalled owner is a lost connection, as above. */
active proctype Recovery() {
    bool commit;
    d_step {
        part[BRANCH] == PREPARED && (decision != LOCKED || !GUARD(locking_read_of_decision));
        commit = decision == PRESENT
    }
    d_step {
        part[BRANCH] == PREPARED && !(writing & BIT(BRANCH));
        part[BRANCH] = (commit -> COMMITTED : ABORTED);
        commit = false
    }
}

/* (DecisionSweep) */
active proctype Sweep() {
    decision == PRESENT || !GUARD(sweep_reads_decision_first);
    part[BRANCH] != PREPARED || !GUARD(sweep_lists_branches);
    d_step { decision == PRESENT -> decision = ABSENT }
}

/* (Fence) */
inline fence(p, shard) {
    if
    :: !((gateClosed[p] | killed[p]) & BIT(shard)) == GUARD(gate_row_before_kill) ->
        gateClosed[p] = gateClosed[p] | BIT(shard)
    :: else ->
        killed[p] = killed[p] | BIT(shard);
        if
        :: GUARD(fence_kills) && p == writer -> loseWritingConnection(shard)
        :: else
        fi;
        if
        :: GUARD(fence_kills) && p == READER ->
            reading = reading & ~BIT(shard);
            listing = listing & ~BIT(shard)
        :: else
        fi
    fi
}

/* (FailureDetector, Fencer) What its counterpart does to proxy p. A clean stop has the same effect. */
active [2] proctype Expulsion() {
    byte p = _pid % 2;
    d_step { row[p] == LIVE && row[1 - p] == LIVE -> row[p] = EXPELLED }
    do
    :: d_step { !(FENCED(p) & BIT(COMMIT_POINT)) -> fence(p, COMMIT_POINT) }
    :: d_step { !(FENCED(p) & BIT(BRANCH)) -> fence(p, BRANCH) }
    :: atomic {
        FENCED(p) == (BIT(COMMIT_POINT) | BIT(BRANCH)) || !GUARD(fenced_before_dropped);
        row[p] = REMOVED;
        acknowledged[p] = 0;
        break
       }
    od
}

/* (Membership, Incarnation, OtherProxies) One incarnation of a proxy. */
active [2] proctype Member() {
    byte p = _pid % 2;
    byte view;
    bool admitted;
    row[p] = LIVE;
    do
    :: d_step { row[p] == LIVE && acknowledged[p] != MEMBERS -> view = MEMBERS }
        d_step {
            if
            :: p == READER && joined[p] && others[p] != (view & ~BIT(p)) ->
                stayedAlone = false;
                if
                :: view == BIT(p) && GUARD(survivor_lists_branches) ->
                    inherited = UNLISTED;
                    listingIsOutdated = true
                :: else
                fi
            :: else
            fi;
            others[p] = view & ~BIT(p)
        }
        d_step {
            !(p == writer && committingUntallied && others[p] != 0 && GUARD(untallied_commits_end));
            acknowledged[p] = (row[p] == REMOVED -> 0 : view);
            view = 0
        }
    /* The joiner goes on when an expelled member is fenced wherever it can be reached, which may be nowhere. */
    :: d_step {
        !admitted && row[p] == LIVE && acknowledged[p] != 0 &&
            (row[1 - p] != LIVE || (acknowledged[1 - p] & BIT(p)) || !GUARD(joiner_waits));
        admitted = true;
        presumed[p] = row[1 - p] == EXPELLED && !(acknowledged[1 - p] & BIT(p));
        if
        :: p == READER && presumed[p] && GUARD(earlier_connections_closed) ->
            reading = reading & FENCED(OTHER);
            listing = listing & FENCED(OTHER)
        :: else
        fi
       }
    :: d_step {
        admitted && !joined[p];
        joined[p] = true;
        if
        :: p == READER ->
            everListed = !GUARD(joiner_lists_branches);
            listingIsOutdated = true
        :: else
        fi
       }
    od
}

/* (BranchResolver.list, InDoubtBranches.scanned) The reader's proxy lists the prepared branches, again and again. */
active proctype Listing() {
    bool found;
    do
    :: d_step { !listing && row[READER] != 0 && MAY_CONNECT(READER, BRANCH) -> listing = BIT(BRANCH) }
    :: d_step {
        listing && (!everListed || awaited || inherited != NO_BRANCH);
        listingIsOutdated = false;
        abandonedDuringListing = false;
        found = part[BRANCH] == PREPARED
       }
       d_step {
        if
        :: listingIsOutdated && GUARD(earlier_listing_ignored)
        :: else ->
            inherited = (found && inherited != NO_BRANCH -> THE_BRANCH : NO_BRANCH);
            awaited = (found -> awaited || !everListed : awaited && abandonedDuringListing);
            everListed = true
        fi;
        found = false;
        listingIsOutdated = true;
        abandonedDuringListing = true
       }
    od
}

/* (SnapshotOpening) An attempt that fails is like none, so only the last attempt is here. */
active proctype Read() {
    bool comparesTallies;
    bool shown;
    byte later;
    d_step {
        joined[READER] && MAY_CONNECT(READER, COMMIT_POINT) && MAY_CONNECT(READER, BRANCH);
        reading = BIT(COMMIT_POINT) | BIT(BRANCH)
    }
    d_step {
        everListed && !awaited && !(commitInGate && GUARD(reader_waits_at_gate));
        readerInGate = true;
        comparesTallies = others[READER] != 0 || inherited != NO_BRANCH;
        stayedAlone = !comparesTallies
    }
    if
    :: d_step { reading & BIT(COMMIT_POINT) -> later = BRANCH; shown = part[COMMIT_POINT] == COMMITTED }
    :: d_step { reading & BIT(BRANCH) -> later = COMMIT_POINT; shown = part[BRANCH] == COMMITTED }
    fi;
    /* Only torn snapshots are of interest. Something must reject them. */
    do
    :: d_step {
        (reading & BIT(later)) && shown != (part[later] == COMMITTED);
        assert((overrun && GUARD(overrun_reader_retries)) ||
               (comparesTallies && tallied && GUARD(tallies_compared)) ||
               (!comparesTallies && !stayedAlone && GUARD(alone_throughout)))
       }
    od
}

#define HALF_COMMITTED \
    ((part[COMMIT_POINT] == COMMITTED && part[BRANCH] == ABORTED) || \
     (part[BRANCH] == COMMITTED && part[COMMIT_POINT] != COMMITTED))
#define MISREPORTED \
    ((answer == OK && part[COMMIT_POINT] != COMMITTED) || (answer == REFUSED && part[COMMIT_POINT] == COMMITTED))

active proctype Atomicity() {
    d_step { HALF_COMMITTED || MISREPORTED -> assert(!HALF_COMMITTED); assert(!MISREPORTED) }
}
