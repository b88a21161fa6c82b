package io.shardgate.proxy.mysql.server;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.protocol.AuthPlugin;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.LoginRequest;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import io.shardgate.proxy.mysql.protocol.RsaPassword;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks a client's password. An unknown user goes through a real user's steps, so names can't be discovered. */
final class Authenticator {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int RSA_BITS = 2048;

    private final Map<String, Credential> users;
    private final List<Credential> standIns;
    private final byte[] standInSecret = newNonce();
    private final @Nullable KeyPair rsaKeys;

    Authenticator(Map<String, Credential> users) {
        this.users = users;
        this.standIns = users.isEmpty() ? List.of(Credential.ofPassword("")) : List.copyOf(users.values());
        this.rsaKeys = standIns.stream().anyMatch(Credential::needsFullAuthentication) ? newRsaKeys() : null;
    }

    /** Printable, because clients treat a nonce as a C string. */
    static byte[] newNonce() {
        byte[] nonce = new byte[AuthPlugin.NONCE_BYTES];
        for (int i = 0; i < nonce.length; i++) {
            nonce[i] = (byte) RANDOM.nextInt('!', '~' + 1);
        }
        return nonce;
    }

    /**
     * Runs the authentication exchange and throws on failure. The caller sends the final OK or error.
     *
     * @param greetingNonce the nonce that the request's proof answers; null to send a new challenge
     */
    void authenticate(PacketChannel channel, LoginRequest request, ClientInfo client, byte @Nullable [] greetingNonce) {
        Credential standIn = standInFor(request.user());
        Credential credential = users.getOrDefault(client.user(), standIn);
        boolean known = users.containsKey(client.user());

        AuthPlugin offered = AuthPlugin.named(request.plugin());
        AuthPlugin plugin = credential.choosePlugin(offered);
        byte[] nonce = greetingNonce;
        byte[] proof = request.proof();
        // A client whose plugin differs from the greeting's sends an empty proof, and waits for an auth switch.
        boolean awaitsSwitch = plugin == AuthPlugin.NATIVE && proof.length == 0 && request.has(Capability.PLUGIN_AUTH);
        if (nonce == null || plugin != offered || awaitsSwitch) {
            if (!request.has(Capability.PLUGIN_AUTH)) {
                throw denial(client, proof);
            }
            nonce = newNonce();
            channel.writeAndFlush(new PayloadWriter()
                    .int1(AuthPlugin.SWITCH_HEADER)
                    .terminated(plugin.pluginName())
                    .bytes(nonce)
                    .int1(0)
                    .toBytes());
            proof = channel.read();
        }

        boolean hasPassword = !AuthPlugin.isEmptyPassword(proof);
        if (credential.acceptsProof(plugin, proof, nonce) && known) {
            if (plugin == AuthPlugin.CACHING_SHA2 && hasPassword) {
                channel.write(new byte[] {AuthPlugin.MORE_DATA_HEADER, AuthPlugin.FAST_AUTH_SUCCEEDED});
            }
            return;
        }
        boolean accepted = hasPassword
                && credential.needsFullAuthentication()
                && credential.acceptsPassword(readPassword(channel, nonce, client.encrypted()));
        if (!accepted || !known) {
            throw denial(client, proof);
        }
    }

    /** The credential that an unknown user is checked against. Fixed for each name, so that retries reveal nothing. */
    private Credential standInFor(byte[] user) {
        int choice = new PayloadReader(AuthPlugin.CACHING_SHA2.hash(standInSecret, user)).int4();
        return standIns.get(Math.floorMod(choice, standIns.size()));
    }

    private byte[] readPassword(PacketChannel channel, byte[] nonce, boolean encrypted) {
        channel.writeAndFlush(new byte[] {AuthPlugin.MORE_DATA_HEADER, AuthPlugin.FULL_AUTH_NEEDED});
        byte[] answer = channel.read();
        if (encrypted) {
            return new PayloadReader(answer).terminated();
        }
        KeyPair keys = requireNonNull(rsaKeys);
        if (answer.length == 1 && answer[0] == AuthPlugin.REQUEST_PUBLIC_KEY) {
            channel.writeAndFlush(Command.encode(AuthPlugin.MORE_DATA_HEADER, RsaPassword.toPem(keys.getPublic())));
            answer = channel.read();
        }
        try {
            return new PayloadReader(RsaPassword.decrypt(answer, nonce, keys.getPrivate())).terminated();
        } catch (GeneralSecurityException undecipherable) {
            // Treated as a wrong password, so that neither the reply nor its timing is a padding oracle.
            return newNonce();
        }
    }

    private static SqlError denial(ClientInfo client, byte[] proof) {
        return ErrorCode.ACCESS_DENIED.error(
                client.user(), client.host(), AuthPlugin.isEmptyPassword(proof) ? "NO" : "YES");
    }

    private static KeyPair newRsaKeys() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(RSA_BITS);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
