package io.shardgate.proxy.cluster.layout;

import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Layout;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * One version of a cluster's topology.
 *
 * @param home the address of the home set's primary
 * @param lastFile the layout of the last accepted file, against which the next new file is compared
 * @param acceptedFiles the fingerprints of all accepted files
 * @param identities by address, the server that answered there when a file named the address
 */
public record StoredTopology(
        long cluster,
        Version version,
        Address home,
        Layout layout,
        Layout lastFile,
        Set<Long> acceptedFiles,
        Map<Address, String> identities) {
    /** A home that has lost commits can give out a number twice, and the time then orders the two versions. */
    public record Version(long number, long publishedMillis) {
        /** Stands for a missing copy, and for a cluster whose first version has yet to be written. */
        public static final Version NONE = new Version(0, 0);

        public boolean isAfter(Version other) {
            return number > other.number || (number == other.number && publishedMillis > other.publishedMillis);
        }

        Version next() {
            return new Version(number + 1, System.currentTimeMillis());
        }
    }

    public boolean isAfter(StoredTopology other) {
        return version.isAfter(other.version);
    }

    public boolean isPublished() {
        return version.isAfter(Version.NONE);
    }

    public String describeOutdatedFile() {
        return "the file is outdated, so version %d of the stored topology applies. `shardgate status --yaml` prints that version"
                .formatted(version.number());
    }

    boolean hasAccepted(Layout file) {
        return acceptedFiles.contains(file.fingerprint());
    }

    boolean isSameServer(Address one, Address other) {
        return one.equals(other)
                || (identities.containsKey(one) && identities.get(one).equals(identities.get(other)));
    }

    StoredTopology withIdentities(Map<Address, String> seen) {
        Map<Address, String> all = new HashMap<>(identities);
        all.putAll(seen);
        return new StoredTopology(cluster, version, home, layout, lastFile, acceptedFiles, Map.copyOf(all));
    }
}
