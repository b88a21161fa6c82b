package io.shardgate.proxy.cluster.membership;

import java.util.List;
import java.util.Optional;

/** The cluster's version and members, as one statement read them on the home. */
record View(long version, List<Member> members) {
    static final View NONE = new View(0, List.of());

    Optional<Member> member(long id) {
        return members.stream().filter(member -> member.id() == id).findAny();
    }

    /** Renewals alone make no difference. */
    boolean saysTheSameAs(View other) {
        return version == other.version && states().equals(other.states());
    }

    private List<List<Object>> states() {
        return members.stream()
                .map(member -> List.<Object>of(member.id(), member.report(), member.expelled()))
                .toList();
    }

    List<Member> except(long id) {
        return members.stream().filter(member -> member.id() != id).toList();
    }
}
