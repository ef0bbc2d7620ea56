package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * What a MUNGE credential vouches for. The message itself travels beside it, since MUNGE takes under 1 MiB, and so that
 * nothing large is read from a stranger.
 *
 * @param subject of a request, the host that it is for; of a reply, how the request ended
 * @param digest that of the message
 */
record Credential(String subject, String digest) {
    enum Purpose {
        REQUEST,
        REPLY
    }

    /** The subject of a reply that is no failure. The others are the names of exit codes. */
    static final String SUCCESS = "SUCCESS";

    /** @param answers for a request, the connection's greeting; for a reply, the digest of the request's credential */
    static byte[] make(Munge munge, Purpose kind, String subject, String answers, byte[] message)
            throws RejectedException {
        return munge.encode(String.join("\n", Wire.PROTOCOL, kind.name(), subject, answers, digestOf(message)));
    }

    /** Accepts only root's credential of the kind expected, made in answer to what this side has just sent. */
    static Credential open(Munge munge, byte[] credential, Purpose kind, String answers) throws RejectedException {
        String[] lines = munge.decode(credential).split("\n", -1);
        if (lines.length != 5 || !lines[0].equals(Wire.PROTOCOL) || !lines[1].equals(kind.name())) {
            throw new RejectedException(
                    "its credential was made for another purpose; run the same gpulease on all nodes");
        }
        if (!lines[3].equals(answers)) {
            throw new RejectedException(
                    "its credential was made for another exchange; find out who sends recorded messages");
        }
        return new Credential(lines[2], lines[4]);
    }

    /** Makes one and opens it, which also shows that this process is root, and loads what a request needs. */
    static void selfTest(Munge munge) throws RejectedException {
        open(munge, make(munge, Purpose.REPLY, "", "", new byte[0]), Purpose.REPLY, "");
    }

    /** The message's text, if it is the one that was signed. */
    String verify(byte[] message) throws RejectedException {
        if (!digestOf(message).equals(digest)) {
            throw new RejectedException("it was altered on the way; check the network between the nodes");
        }
        return new String(message, UTF_8);
    }

    static String digestOf(byte[] bytes) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }
}
