package io.shardgate.proxy.cluster.membership;

import java.util.List;
import java.util.Optional;

/** The cluster's version and members, as one statement read them on the home. */
record View(long version, List<Member> members) {
    static final View NONE = new View(0, List.of());

    Optional<Member> member(long id) {
        return members.stream().filter(member -> member.id() == id).findAny();
    }

    List<Member> except(long id) {
        return members.stream().filter(member -> member.id() != id).toList();
    }
}
